"""The options that every job shares, and the start of a run from them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any, TypedDict

from masklint.config.loading import load_settings
from masklint.config.settings import Kind
from masklint.engine.registry import Plugin, choose_rules
from masklint.engine.run import Run, start_run
from masklint.engine.workers import Progress
from masklint.storage.paths import absolute, fixed_part, overlap

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


class Options(TypedDict, total=False):
    """Keyword arguments, named as the command line's flags are."""

    masks: Paths
    images: Paths
    pairs: PathLike
    splits: Mapping[str, PathLike]
    kind: Kind
    classes: PathLike | Sequence[int | str] | Mapping[int | str, str]
    ignore_value: int
    profile: str
    select: str | Sequence[str]
    ignore: str | Sequence[str]
    exclude: str | Sequence[str]
    deep: bool
    strict: bool
    staged: bool
    since: str
    #: With `staged`: the files that pre-commit has named.
    pre_commit: Sequence[PathLike] | None
    baseline: bool
    threshold: int
    keep_names: bool
    max_pixels: int
    jobs: int
    cache: bool
    cache_dir: PathLike
    config: PathLike
    isolated: bool
    scheduler: str
    #: Rule classes, or Python files of them, to run beside the installed ones.
    plugins: Plugin | Sequence[Plugin]
    #: Runs the work. The default is threads, which need no `__main__` guard.
    executor: Executor
    #: Use processes instead. They are faster, and need the guard on Windows and macOS.
    processes: bool
    progress: Progress


@contextmanager
def run_with(paths: Paths, options: Mapping[str, Any], rules: bool = True) -> Iterator[Run]:
    given = dict(options)
    plugins = take_plugins(given)
    running = {key: given.pop(key) for key in ("executor", "processes", "progress") if key in given}
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    targets = list(dict.fromkeys(map(absolute, listed or ["."])))
    named, change = given.pop("pre_commit", None), None
    if given.get("staged") or given.get("since"):
        from masklint.engine.change_setup import set_up

        targets, settings, change = set_up(targets, bool(listed), given, named)
    else:
        settings = load_settings(targets, given)
    if given.get("masks"):
        folders = [fixed_part(pattern) for pattern in settings.masks]
        if not listed or not _any_overlap(folders, targets):  # the working directory may be huge
            targets = folders
    chosen = choose_rules(settings, plugins) if rules else []
    with start_run(targets, settings, chosen, change=change, **running) as run:
        yield run


def take_plugins(given: dict[str, Any]) -> Sequence[Plugin]:
    # Never a setting: a config file may have come with a dataset, and must not name code to run.
    plugins = given.pop("plugins", None) or ()
    return [plugins] if isinstance(plugins, str | os.PathLike | type) else plugins


def _any_overlap(folders: Sequence[str], targets: Sequence[str]) -> bool:
    return any(overlap(folder, target) for folder in folders for target in targets)
