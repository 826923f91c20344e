"""Finding the lists that may name a set's masks, wherever the run started."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from masklint.discovery.vocabulary import LIST_WORDS, words
from masklint.fixing.files import real
from masklint.fixing.mentions import Renames
from masklint.fixing.store import LIST_EXTENSIONS
from masklint.storage.local import Listing, Storage
from masklint.storage.paths import absolute, ancestors, is_within, join, outermost, parent
from masklint.storage.text_files import MAX_TEXT_BYTES

#: How far above a dataset its project's folder may lie: `project/data/raw/set`.
_MAX_LEVELS = 4


class ListUpdates(NamedTuple):
    #: The old and the new bytes of each list that changes.
    updated: dict[str, tuple[bytes, bytes]]
    doubtful: list[str]


@dataclass
class ListFinder:
    #: The folders that hold a set's masks and images, and any others that the run covers.
    datasets: list[str]
    config_root: str | None = None
    #: The lists that the user named.
    given: Collection[str] = ()
    #: The project that holds the datasets is searched too.
    beyond: bool = True

    def __post_init__(self) -> None:
        #: Each project's top, and whether all below it is surely that project's.
        self._tops = dict(map(self._project_top, self.datasets)) if self.beyond else {}
        self._bounds = [*self.datasets, *self._tops]

    def follow(self, renames: Mapping[str, str]) -> ListUpdates:
        """Return what has to change in the lists for these new names. Writes nothing."""
        updates = ListUpdates({}, [])
        if not renames:
            return updates
        listing = self._listing()
        known = Renames(renames, set(listing.paths()) - set(renames))
        for path in sorted({*listing.others, *self.given}):
            if path.lower().endswith(LIST_EXTENSIONS) and os.path.isfile(path):
                self._follow_into(path, known, updates)
        return updates

    def _follow_into(self, path: str, known: Renames, updates: ListUpdates) -> None:
        inside = path in self.given or any(is_within(path, root) for root in self.datasets)
        if not os.access(path, os.R_OK) or os.path.getsize(path) > MAX_TEXT_BYTES:
            updates.doubtful.extend([path] if inside else [])
            return
        with open(path, "rb") as file:
            original = file.read()
        above = [at for at in ancestors(parent(path)) if self._is_near(at)]
        data, unsure = known.follow(original, list(dict.fromkeys([*above, *self.datasets])))
        if data == original:
            certain = data
        elif not any(is_within(real(parent(path)), real(bound)) for bound in self._bounds):
            certain = original
        else:  # a list outside the dataset has to spell the whole way to it
            certain = data if inside else known.follow(original, above, bare_names=False).data
        if certain != original:
            updates.updated[path] = (original, certain)
        if unsure or certain != data:
            updates.doubtful.append(path)

    def _is_near(self, folder: str) -> bool:
        return any(is_within(folder, parent(bound)) for bound in self._bounds)

    def _project_top(self, root: str) -> tuple[str, bool]:
        if self.config_root and is_within(root, self.config_root):
            return self.config_root, True
        home = absolute(os.path.expanduser("~"))
        for folder in ancestors(root)[:_MAX_LEVELS]:
            if folder != home and os.path.exists(join(folder, ".git")):
                return folder, True
        return parent(root), False

    def _listing(self) -> Listing:
        storage, folders, beside = Storage(), set(self.datasets), []
        for top, is_project in self._tops.items():
            if is_project:
                folders.add(top)
            elif os.access(top, os.R_OK):
                below, files = storage.children(top)
                folders.update(join(top, n) for n in below if LIST_WORDS.issuperset(words(n)))
                beside += [join(top, name) for name in files]
        listing = storage.walk(outermost(folders))
        listing.others += beside
        return listing
