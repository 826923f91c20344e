"""One run of `eval`: choose the pairs, count on workers, and compare."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from masklint.config.settings import FOREGROUNDS
from masklint.engine.run import Run
from masklint.engine.survey import Survey, scheme_of
from masklint.errors import MasklintError, UnreadableError
from masklint.evaluation.comparison import compare
from masklint.evaluation.counting import Counted, Counter, StoredMask, Task
from masklint.evaluation.originals import find_originals, overall_mapping
from masklint.evaluation.predictions import (
    Scale,
    guess_scale,
    list_predictions,
    match_predictions,
    widen,
)
from masklint.evaluation.readings import losing_readings
from masklint.evaluation.results import Evaluation, SetEvaluation, Skipped
from masklint.fixing.renumbering import consecutive
from masklint.formats.raster import Value
from masklint.measure.mask import Mask
from masklint.model.file_group import FileGroup
from masklint.model.layout import SetLayout
from masklint.model.scheme import Scheme, in_terms_of, is_id_like
from masklint.repair.clean_options import CleanOptions
from masklint.storage.paths import is_within
from masklint.wording import count, some

_SAMPLE = 8
#: Each prediction, or None, with the masks that it is scored against.
Groups = Sequence[tuple[str | None, list[str]]]


@dataclass(frozen=True)
class EvalOptions:
    predictions: str | None = None
    prediction_threshold: float | None = None
    pooled: bool = False
    backup_dir: str | None = None


class NothingToScoreError(MasklintError):
    pass


class Evaluator:
    def __init__(self, run: Run, survey: Survey, options: EvalOptions) -> None:
        self._run, self._survey, self._options = run, survey, options
        self._show = survey.show
        self._notes: list[str] = []
        self._used: set[str] = set()

    def evaluate(self) -> Evaluation:
        sets, pattern = self._survey.chosen, self._options.predictions
        predictions: list[FileGroup] = []
        if pattern:  # an unnamed folder of predictions looks like one more set of masks
            sets = [found for found in sets if not is_within(found.folder, pattern)] or sets
            predictions = list_predictions(pattern, self._run.storage, sets)
        roots = [found.root for found in sets] if self._run.storage.is_local else []
        self._kept = find_originals(roots, self._options.backup_dir)
        results = [result for found in sets if (result := self._evaluate_set(found, predictions))]
        if not results:
            raise NothingToScoreError(" ".join(["Nothing could be scored.", *self._notes]))
        unpaired = [path for group in predictions for path in group.paths if path not in self._used]
        return Evaluation(
            results, sorted(map(self._show, unpaired)), list(dict.fromkeys(self._notes))
        )

    def _evaluate_set(
        self, layout: SetLayout, predictions: Sequence[FileGroup]
    ) -> SetEvaluation | None:
        in_scope = self._survey.scope.masks(layout)
        groups: Groups = [(None, [path]) for path in in_scope]
        skipped: dict[str, str] = {}
        if predictions:
            matches = match_predictions(
                replace(layout, groups=_within(layout.groups, set(in_scope))), predictions
            )
            groups, skipped = (
                sorted(matches.pairs.items(), key=lambda pair: pair[1]),
                matches.doubtful,
            )
            self._used.update(matches.pairs, matches.doubtful)
        counter, outcomes = self._count(layout, groups)
        scheme = counter.cleaning.scheme
        if scheme.kind == "soft":
            self._notes.append(
                f"{layout.name} is soft. Pass --kind binary to threshold and score it."
            )
            return None
        paths, counted = [], []
        for (prediction, masks), outcome in zip(groups, outcomes, strict=True):
            if isinstance(outcome, Skipped):
                skipped[outcome.path] = outcome.reason
            else:
                paths.append((self._show(masks[0]), prediction and self._show(prediction)))
                counted.append(outcome)
        if not counted:
            why = "no prediction is named like its masks or images. Check --predictions"
            if skipped:
                path, reason = min(skipped.items())
                why = f"{count(len(skipped), 'file')} skipped, such as {self._show(path)}: {reason}"
            self._notes.append(f"{layout.name}: {why}.")
            return None

        result = compare(layout.name, scheme, paths, counted, self._options.pooled)
        result.skipped = [Skipped(self._show(path), why) for path, why in sorted(skipped.items())]
        matched = {path for _, masks in groups for path in masks}
        result.masks_without_prediction = [
            self._show(path) for path in in_scope if path not in matched
        ]
        if predictions and counter.predicted_classes is None:
            result.prediction_scale = counter.scale.describe()
            self._note_other_encoding(counter.scale, paths, counted)
        if scheme.kind == "binary":
            choice = self._survey.choice_of(layout, self._run.measurer).choice
            to_be = FOREGROUNDS[self._run.settings.for_set(layout.name, choice).encoding or "0/1"]
            result.foreground = int(scheme.foreground) if result.from_originals else to_be
            result.losing_readings = losing_readings(result.foreground)
        return result

    def _scheme(self, layout: SetLayout, paths: Sequence[str]) -> Scheme:
        run = self._run
        records = run.measurer.masks(paths)
        own = [records[path] for path in paths if path in records]
        return scheme_of(layout, own, self._survey, run.settings, run.measurer)

    def _count(self, layout: SetLayout, groups: Groups) -> tuple[Counter, list[Counted | Skipped]]:
        """Scores with what a sample suggests, and again if the whole set proves that wrong.

        For a binary set it hardly ever does, so each file is decoded once.
        """
        measurer, everything = self._run.measurer, list(layout.pairs)
        predicted = [path for path, _ in groups if path]
        sample: list[Mask] = []
        for path in predicted[:: len(predicted) // _SAMPLE + 1]:
            with suppress(OSError, UnreadableError):  # it is named when its turn comes
                sample.append(measurer.jobs.read_mask(path))
        scale = guess_scale(sample, self._options.prediction_threshold)
        scheme = self._scheme(layout, everything[:: len(everything) // _SAMPLE + 1])
        if scheme.kind != "binary" or not predicted:
            scheme = self._scheme(layout, everything)
        while True:
            counter = Counter(
                measurer.jobs, CleanOptions(scheme, self._run.settings.threshold), scale
            )
            if scheme.kind == "soft":
                return counter, []
            if scheme.kind == "instances":  # ids are arbitrary, so only object or background counts
                counter = replace(counter, scale=Scale(1))
            elif scheme.kind != "binary":
                counter = replace(
                    counter, predicted_classes=self._predicted_classes(layout, scheme, sample)
                )
            known = measurer.masks([])
            tasks = [
                Task(
                    tuple(StoredMask(p, known.get(p), self._kept.get(p)) for p in masks), prediction
                )
                for prediction, masks in groups
            ]
            outcomes = []
            for outcome in self._run.workers.map(counter, tasks, "Scoring"):
                measurer.adopt(outcome.records)
                outcomes.append(outcome.result)
            guessed = scheme, scale
            scheme = self._scheme(layout, everything)
            if extents := [one.extent for one in outcomes if isinstance(one, Counted)]:
                lows, highs, _ = zip(*extents, strict=True)
                scale = widen(scale, min(lows), max(highs)) if scheme.kind == "binary" else scale
            if (scheme, scale) == guessed:
                return counter, outcomes

    def _predicted_classes(
        self, layout: SetLayout, scheme: Scheme, sample: Sequence[Mask]
    ) -> dict[Value, int]:
        """The class, by position, that each predicted value means."""
        own = {value: position for position, value in enumerate(scheme.values)}
        seen = {
            value
            for mask in sample
            for value in in_terms_of(
                mask.tally.values, mask.record(), scheme.colour and mask.layout == "equal"
            )
        }
        if seen <= scheme.legal:
            return own
        kept = (self._kept[path].renumberings for path in layout.pairs if path in self._kept)
        meanings: list[dict[Value, Any]] = [dict(overall_mapping(next(filter(None, kept), ())))]
        if scheme.colour or not is_id_like(scheme.values):
            meanings.append({new: old for old, new in consecutive(scheme).items()})
        for meaning in meanings:
            if seen <= set(meaning):
                pairs = some(
                    [f"{value} as {scheme.code(means)}" for value, means in meaning.items()]
                )
                self._notes.append(
                    f"The predictions were read in other numbers than the masks: {pairs}."
                )
                return {value: own[means] for value, means in meaning.items() if means in own}
        self._notes.append(
            f"The predictions hold {scheme.examples(sorted(seen - scheme.legal))}, "
            f"which no mask of {layout.name} has, so those pixels count as wrong. "
            "If they are classes, list them in --classes."
        )
        return own

    def _note_other_encoding(
        self, scale: Scale, paths: Sequence[tuple[str, str | None]], counted: Sequence[Counted]
    ) -> None:
        faint = [path for (_, path), one in zip(paths, counted, strict=True) if one.extent[1] == 1]
        if faint and scale.cut >= 1:
            self._notes.append(
                f"{count(len(faint), 'prediction')}, such as {faint[0]}, hold only 0 and 1 and so "
                "count as empty. Give the folder one encoding."
            )


def _within(members: Sequence[FileGroup], paths: set[str]) -> list[FileGroup]:
    """Each group, with only those of its files."""
    found = []
    for group in members:
        kept = [index for index, path in enumerate(group.paths) if path in paths]
        names, stems = ([column[index] for index in kept] for column in (group.names, group.stems))
        found += [structs.replace(group, names=names, stems=stems)] if kept else []
    return found
