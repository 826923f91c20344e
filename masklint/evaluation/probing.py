"""Testing a user's own metric function on cases whose answers are known."""

import inspect
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from masklint.discovery.vocabulary import words
from masklint.engine.user_code import user_module
from masklint.errors import MasklintError, unknown_name
from masklint.evaluation.metrics import from_counts
from masklint.formats.raster import Array

_TOLERANCE = 1e-3  # room for the epsilon that most metrics add
_METRIC_ARGUMENTS = 2  # the prediction and the mask
_SIDE = 96  # so that a smoothing term of 1 stays within the tolerance
#: The columns that are foreground in the prediction and in the mask. Each metric answers the
#: overlaps differently, and differently again with its arguments swapped.
_CASES = {
    "a perfect prediction": ((0, 36), (0, 36)),
    "a disjoint prediction": ((48, 72), (0, 36)),
    "a half overlap": ((18, 48), (0, 36)),
    "a prediction that is too large": ((6, 78), (0, 24)),
}
_TITLES = {
    "dice": "Dice (F1)",
    "iou": "IoU (Jaccard)",
    "accuracy": "accuracy",
    "sensitivity": "sensitivity (recall)",
    "specificity": "specificity",
    "precision": "precision",
}
_NAMES = {"dice": "dice dc f", "iou": "iou jaccard js", "sensitivity": "sensitivity recall se"}
_NAMES |= {"specificity": "specificity sp", "precision": "precision pc", "accuracy": "accuracy"}


@dataclass
class Probe:
    function: str
    #: The metric that it computes, if it is a known one.
    matches: str | None = None
    problem: str = ""
    warnings: list[str] = field(default_factory=list)
    answers: dict[str, float] = field(default_factory=dict)


class _CallError(Exception):
    pass


def probe_file(path: str, name: str | None) -> list[Probe]:
    """Runs the file: only ever one that the user has named for that purpose."""
    source = Path(path).read_bytes()
    with user_module(path) as module:
        chosen = _choose_functions(module, name, path)
        torch = sys.modules.get("torch") if b"torch" in source else None
        convert = torch.from_numpy if torch else np.asarray
        return [_probe(key, function, convert) for key, function in chosen.items()]


def _choose_functions(
    module: ModuleType, name: str | None, path: str
) -> dict[str, Callable[..., Any]]:
    """Return the named function, or else each of the file's own that looks like a metric."""
    namespace = vars(module)
    defined = {
        key: value
        for key, value in namespace.items()
        if inspect.isfunction(value) and value.__module__ == module.__name__
    }
    if name:
        if not callable(namespace.get(name)):
            raise unknown_name(f"function in {path}:", name, defined)
        return {name: namespace[name]}
    metrics = {key: function for key, function in defined.items() if _takes_two(function)}
    if not metrics:
        raise MasklintError(f"{path} has no function of two arguments. Name one: FILE:FUNCTION.")
    return dict(metrics)


def _takes_two(function: Callable[..., Any]) -> bool:
    parameters = list(inspect.signature(function).parameters.values())
    plain = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = [p for p in plain if p.default is p.empty]
    words = {"str", "int", "Path", "bool"}
    typed_otherwise = any(
        getattr(p.annotation, "__name__", p.annotation) in words for p in required
    )
    # Calling `save(path, model)` with two arrays could do harm.
    about_files = any(word in p.name.lower() for p in required for word in ("path", "dir", "file"))
    return (
        len(required) == _METRIC_ARGUMENTS
        and not function.__name__.startswith("_")
        and not typed_otherwise
        and not about_files
    )


def _stripe(columns: tuple[int, int]) -> Array:
    array = np.zeros((1, 1, _SIDE, _SIDE), np.float32)
    array[..., slice(*columns)] = 1
    return array


def _expected(prediction: tuple[int, int], mask: tuple[int, int]) -> dict[str, float]:
    guess, truth = _stripe(prediction) > 0, _stripe(mask) > 0
    cells = [guess & truth, guess & ~truth, ~guess & truth, ~guess & ~truth]
    scores = from_counts(np.array([cell.sum() for cell in cells]))
    return {score: float(scores[score]) for score in _TITLES}


def _probe(name: str, function: Callable[..., Any], convert: Callable[[Array], Any]) -> Probe:
    def call(prediction: tuple[int, int], mask: tuple[int, int]) -> float:
        try:
            answer = function(convert(_stripe(prediction)), convert(_stripe(mask)))
        except (Exception, SystemExit) as error:
            raise _CallError(f"raises {type(error).__name__} ({str(error)[:100]})") from None
        try:
            return float(answer.item() if hasattr(answer, "item") else answer)
        except (TypeError, ValueError, RuntimeError):
            raise _CallError(f"returns {type(answer).__name__}, not one number,") from None

    probe = Probe(name)
    for case, columns in _CASES.items():
        try:
            probe.answers[case] = call(*columns)
        except _CallError as error:
            probe.problem = f"{error} for {case}"
            return probe
    _identify(probe)
    if probe.matches:
        probe.warnings += _surprises(name, function, probe.matches)
        best = probe.answers["a perfect prediction"]
        try:
            empty = call((0, 0), (0, 0))
            if not abs(empty - best) <= _TOLERANCE * max(1, best):
                said = "NaN" if math.isnan(empty) else f"{empty:.3g}"
                probe.warnings.append(
                    f"returns {said} when mask and prediction are both empty; {best:.3g} is usual"
                )
        except _CallError as error:
            probe.warnings.append(f"{error} when mask and prediction are both empty")
    return probe


def _surprises(name: str, function: Callable[..., Any], match: str) -> list[str]:
    promised = {
        score
        for word in words(name)
        for score, aliases in _NAMES.items()
        if word in aliases.split()
    }
    if not promised or any(_TITLES[score] in match for score in promised):
        return []
    first = next(iter(inspect.signature(function).parameters), "")
    truth_first = not {"true", "gt", "target", "mask", "label"}.isdisjoint(words(first))
    order = f"; it was given the prediction first, as `{first}`" if truth_first else ""
    return [f"its name promises {_TITLES[min(promised)]}{order}"]


def _identify(probe: Probe) -> None:
    answers = np.array(list(probe.answers.values()))
    table = [_expected(*columns) for columns in _CASES.values()]
    for score, title in _TITLES.items():
        known = np.array([row[score] for row in table])
        for form, values in (
            (title, answers),
            (f"1 - {title}, a loss", 1 - answers),
            (f"{title}, in percent", answers / 100),
        ):
            if np.all(np.abs(values - known) <= _TOLERANCE):
                probe.matches = form
                return
    perfect, _, half, _ = answers
    if not abs(perfect - 1) <= _TOLERANCE:
        probe.problem = (
            f"returns {'NaN' if math.isnan(perfect) else f'{perfect:.3g}'} for a perfect prediction"
        )
    else:
        probe.problem = (
            f"matches no known metric: returns {half:.3g} for a half overlap, "
            f"where Dice is {table[2]['dice']:.3g} and IoU is {table[2]['iou']:.3g}"
        )
