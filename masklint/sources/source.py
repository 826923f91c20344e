"""Choosing where a run's samples come from."""

from collections.abc import Sequence
from typing import Protocol

from masklint.config.settings import Settings
from masklint.discovery.content import Probe
from masklint.discovery.splits import apply_split_lists
from masklint.model.layout import Layout
from masklint.sources.folders import FolderSource
from masklint.sources.pair_list import PairListSource
from masklint.storage.local import Storage


class Source(Protocol):
    def layouts(self, folders: Sequence[str]) -> list[Layout]:
        """Return the whole datasets that these folders belong to."""


def find_layouts(
    targets: Sequence[str],
    storage: Storage,
    settings: Settings,
    probe: Probe,
) -> list[Layout]:
    source: Source = FolderSource(storage, settings, probe)
    if settings.pairs:
        source = PairListSource(storage, settings.pairs)
    layouts = source.layouts(sorted(set(map(storage.folder_of, targets))))
    for layout in layouts:
        apply_split_lists(layout, storage, settings.splits)
    return layouts
