"""Which files are known to be masks, and not merely guessed to be. Only those may be written.

They are known if the user says so, if their own folder is named for masks, or if most of a folder's
files pair by name with a photo of their shape. A word in a file's name, the only picture nearby
and being flat are no evidence: logos, charts and figures have all three.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from masklint.discovery.sets import kind_of
from masklint.discovery.vocabulary import (
    FIGURE_WORDS,
    FOLDER_MASK_WORDS,
    SURE_MASK_WORDS,
    bare,
    is_case_name,
    is_split_name,
    role_of,
    without_splits,
    words,
)
from masklint.model.file_group import FileGroup
from masklint.model.layout import SetLayout
from masklint.storage.local import Listing, split_extension
from masklint.storage.paths import ancestors, name_of, parent

Shape = tuple[int, ...]
#: Fewer pairs than this may be the figures of a README.
_MANY_PAIRS = 3
#: `masks/train/city/` is still a folder of masks.
_MAX_DEPTH = 4
_PROJECT_FILES = (".py", ".ipynb", ".md", ".rst", ".html")


def guessed_masks(
    layout: SetLayout,
    listing: Listing,
    shapes: Mapping[str, Shape],
    in_colour: bool,
    named: Collection[str],
) -> frozenset[str]:
    """`shapes` are those of the readable masks and images, and `named` the files the user named."""
    by_folder: dict[str, list[FileGroup]] = defaultdict(list)
    for series in layout.series:
        if series.declared is None:
            by_folder[series.folder].append(series)
    projects = {parent(path) for path in listing.others if path.lower().endswith(_PROJECT_FILES)}
    many = sum(map(bool, layout.pairs.values())) >= _MANY_PAIRS

    def is_known(folder: str, members: list[FileGroup]) -> bool:
        if layout.may_be_output:
            return False
        if _is_named_for_masks(folder, projects):
            return True
        figures = folder in projects or not FIGURE_WORDS.isdisjoint(words(name_of(folder)))
        if not many and (in_colour or figures or not layout.has_photos):
            return False
        if not all(s.named or (s.evident and layout.has_photos) for s in members):
            return False
        paths = [path for series in members for path in series.paths]
        return 2 * sum(_pairs_well(path, layout, shapes, many) for path in paths) > len(paths)

    doubtful = [
        s for at, members in by_folder.items() if not is_known(at, members) for s in members
    ]
    if 2 * sum(len(series.names) for series in doubtful) < len(layout.pairs):
        # A case that has lost its image, or has one of the wrong size, is still one of the cases.
        known = {kind_of(series) for series in set(layout.series) - set(doubtful)}
        doubtful = [series for series in doubtful if kind_of(series) not in known]
    return frozenset(path for series in doubtful for path in series.paths if path not in named)


def _is_named_for_masks(folder: str, projects: Collection[str]) -> bool:
    """`lung_masks` and `Mask_RCNN` have the same word, but only the second holds code."""
    own = True
    for place in ancestors(folder)[:_MAX_DEPTH]:
        name = name_of(place)
        found = without_splits(words(name))
        if role_of(found) == "mask":
            if not bare(found) and not SURE_MASK_WORDS.isdisjoint(found):
                return True
            if own and place not in projects and not FOLDER_MASK_WORDS.isdisjoint(found):
                return True
        elif role_of(found) or not FIGURE_WORDS.isdisjoint(found):
            return False
        own = own and (is_split_name(name) or is_case_name(name))
    return False


def _pairs_well(mask: str, layout: SetLayout, shapes: Mapping[str, Shape], many: bool) -> bool:
    images = [image for image in layout.pairs[mask] if image in shapes]
    if not images or mask not in shapes:
        return False
    nameless = not bare(words(split_extension(name_of(mask))[0]))  # `mask.png` beside `image.png`
    if layout.how == "by case folder" and not nameless and len(layout.images) < _MANY_PAIRS:
        return False
    (rows, columns), (image_rows, image_columns) = shapes[mask][-2:], shapes[images[0]][-2:]
    to_scale = abs(rows * image_columns - columns * image_rows) <= max(image_rows, image_columns)
    return (rows, columns) == (image_rows, image_columns) or (many and to_scale)
