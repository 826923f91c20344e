"""The start of a run on a change: its paths, and the settings that the commit will hold."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from masklint.config.loading import load_settings
from masklint.config.settings import Settings
from masklint.engine.changes import Change, read_change
from masklint.engine.touched import find_touched
from masklint.errors import MasklintError
from masklint.storage.git import is_committing
from masklint.storage.paths import absolute, is_url, is_within


def set_up(
    targets: Sequence[str],
    were_given: bool,
    options: Mapping[str, Any],
    named: Sequence[str | os.PathLike[str]] | None,
) -> tuple[list[str], Settings, Change]:
    if url := next(filter(is_url, targets), None):
        raise MasklintError(f"{url} is in no git repository. Leave out --staged and --since.")
    files = None if named is None else list(map(absolute, named))
    change = read_change(targets[0], options.get("since"), files)
    targets, top = list(map(change.locate, targets)), change.repository.top
    try:
        settings = load_settings(targets, options, change.storage)
    except MasklintError:
        if not _is_unrelated_commit(change, targets, Settings()):
            raise
        settings = Settings()
    if _is_unrelated_commit(change, targets, settings):
        return targets, Settings(staged=True), Change(change.repository)
    if not were_given and not change.everything:
        # Like git, judge the whole commit from any folder. A config marks a project of its own.
        targets = [settings.root if settings.root and is_within(settings.root, top) else top]
    return targets, settings, change


def _is_unrelated_commit(change: Change, targets: Sequence[str], settings: Settings) -> bool:
    """Such a commit is not stopped even by a config that was already broken."""
    return is_committing() and not find_touched(change, targets, settings).places
