"""The part of a dataset that the user asked about. The rest is measured only for context."""

from collections.abc import Iterable, Sequence

from masklint.model.finding import Finding
from masklint.model.layout import SetLayout
from masklint.rules import MaskSet
from masklint.storage.paths import ancestors, is_within, parent


class Scope:
    def __init__(self, paths: Iterable[str]) -> None:
        """`paths` are files and folders."""
        self.paths = set(paths)
        #: Sets that are measured only to compare the others with.
        self.context: set[SetLayout] = set()
        self._folders: dict[str, bool] = {}
        self._masks: dict[SetLayout, list[str]] = {}

    def holds(self, path: str) -> bool:
        if path in self.paths:
            return True
        folder = parent(path)
        if folder not in self._folders:
            self._folders[folder] = not self.paths.isdisjoint(ancestors(folder))
        return self._folders[folder]

    def within(self, places: Sequence[str]) -> list[str]:
        """Return the parts of these files and folders that are in scope."""
        inner = [own for own in self.paths if any(is_within(own, place) for place in places)]
        return [*filter(self.holds, places), *inner]

    def masks(self, layout: SetLayout) -> list[str]:
        """The masks that are in scope themselves, or through their images."""
        if self.holds(layout.folder):
            return list(layout.pairs)
        if layout not in self._masks:
            holds, pairs = self.holds, layout.pairs.items()
            self._masks[layout] = [m for m, own in pairs if holds(m) or any(map(holds, own))]
        return self._masks[layout]

    def concerns(self, layout: SetLayout) -> bool:
        if layout in self.context or layout.unchecked_changes:
            return True
        others = [
            *layout.unlabelled,
            *layout.spare_images,
            *(dead[0] for dead in layout.dead_entries),
        ]
        return bool(self.masks(layout)) or any(map(self.holds, others))

    def touches(self, finding: Finding, masks: MaskSet) -> bool:
        path = finding.path
        if self.holds(path) or any(map(self.holds, finding.related)):
            return True
        if path == masks.layout.folder or masks.layout.unchecked_changes:
            return masks.layout not in self.context
        partners = masks.layout.pairs.get(path) or masks.masks_of.get(path, ())
        return any(map(self.holds, partners))
