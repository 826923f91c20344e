"""Testing a training loader, given as an object or as an expression in a file."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from masklint.api.checking import CheckResult, summarise
from masklint.api.options import PathLike, take_plugins
from masklint.config.loading import load_settings
from masklint.config.settings import Kind, Settings
from masklint.engine.registry import Plugin
from masklint.engine.user_code import user_module
from masklint.errors import MasklintError, unknown_name
from masklint.loaders import DEFAULT_SAMPLES
from masklint.loaders.auditing import LoaderAudit, audit_draw, rules_for_loaders
from masklint.loaders.drawing import draw_samples
from masklint.loaders.expression import as_dataset, evaluate_expression
from masklint.loaders.fetching import seeded
from masklint.rules import Rule
from masklint.storage.paths import Display, absolute


class LoaderOptions(TypedDict, total=False):
    """Keyword arguments, named as the command line's flags are."""

    kind: Kind
    classes: PathLike | Sequence[int | str] | Mapping[int | str, str]
    ignore_value: int
    select: str | Sequence[str]
    ignore: str | Sequence[str]
    strict: bool
    config: PathLike
    plugins: Plugin | Sequence[Plugin]


def check_loader(
    dataset: Any, *, samples: int = DEFAULT_SAMPLES, **options: Unpack[LoaderOptions]
) -> CheckResult:
    """Check some items of a Dataset, a DataLoader, or any sequence or iterable.

    Raises MasklintError if its items hold no image and mask.
    """
    if samples < 1:
        raise MasklintError("samples has to be 1 or more.")
    settings, rules = _prepare(options)
    is_maker = inspect.isclass(dataset) or inspect.isfunction(dataset)
    name = (dataset if is_maker else type(dataset)).__name__
    draw = draw_samples(as_dataset(dataset, name), name, samples)
    return summarise(audit_draw(draw, "<loader>", rules, settings))


def audit_expression(
    path: str, expression: str, samples: int, **options: Unpack[LoaderOptions]
) -> LoaderAudit:
    """Runs the file: only ever one that the user has named for that purpose."""
    settings, rules = _prepare(options)
    with seeded(), user_module(path) as module, seeded():  # again, now that torch may be loaded
        dataset = as_dataset(evaluate_expression(expression, module, path), expression)
        draw = draw_samples(dataset, expression, samples)
    return audit_draw(draw, Display()(absolute(path)), rules, settings)


def _prepare(options: Mapping[str, Any]) -> tuple[Settings, list[Rule]]:
    for key in options.keys() - LoaderOptions.__annotations__:
        raise unknown_name("option", key, LoaderOptions.__annotations__)
    given = dict(options)
    plugins = take_plugins(given)
    # The nearest config describes the files, whose values a loader is free to change.
    settings = load_settings([], given)
    return settings, rules_for_loaders(settings, plugins)
