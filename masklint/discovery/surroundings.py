"""Evidence from the surroundings: a folder that is named for masks, or a project's own pictures."""

from masklint.discovery.hints import path_below
from masklint.discovery.vocabulary import (
    FIGURE_FOLDER_WORDS,
    FOLDER_MASK_WORDS,
    SURE_MASK_WORDS,
    bare,
    is_case_name,
    is_everyday_phrase,
    is_split_name,
    role_of,
    without_splits,
    words,
)
from masklint.storage.local import Listing
from masklint.storage.paths import ancestors, name_of, parent

#: Fewer files or pairs than this may be the figures of a README.
MANY_FILES = 3
#: `masks/train/city/` is still a folder of masks.
_MAX_DEPTH = 4
_PROJECT_FILES = (".py", ".ipynb", ".md", ".rst", ".html")


class Surroundings:
    def __init__(self, root: str, listing: Listing) -> None:
        self._root = root
        self._projects = {parent(p) for p in listing.others if p.lower().endswith(_PROJECT_FILES)}

    def is_named_for_masks(self, folder: str) -> bool:
        """`lung_masks` and `Mask_RCNN` have the same word, but only the second holds code."""
        own = True
        for place in ancestors(folder)[:_MAX_DEPTH]:
            name = name_of(place)
            found = without_splits(words(name))
            if role_of(found) == "mask":
                if not bare(found) and not SURE_MASK_WORDS.isdisjoint(found):
                    return True
                if own and place not in self._projects and not FOLDER_MASK_WORDS.isdisjoint(found):
                    return True
            elif _is_for_figures(name) or (role_of(found) and not is_everyday_phrase(found)):
                return False
            own = own and (is_split_name(name) or is_case_name(name))
        return False

    def keeps_figures(self, folder: str) -> bool:
        """Whether it is where a project puts its pictures: beside its code, or in `assets`."""
        return folder in self._projects or _is_for_figures(name_of(folder))

    def is_in_project(self, folder: str) -> bool:
        """Whether it lies below code or below a folder for figures, within the root."""
        path = path_below(self._root, folder)
        return any(map(self.keeps_figures, ancestors(folder)[: len(path) + 1])) and bool(path)


def _is_for_figures(name: str) -> bool:
    return not FIGURE_FOLDER_WORDS.isdisjoint(words(name))
