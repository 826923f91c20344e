"""Which files are known to be masks, and not merely guessed to be. Only those may be written.

They are known if the user says so, if their own folder is named for masks, or if most of a folder's
files pair by name with a photo of their shape. A word in a file's name, the only picture nearby
and being flat are no evidence: logos, charts and figures have all three.
"""

from collections.abc import Collection, Mapping

from masklint.discovery.content import by_folder
from masklint.discovery.pairing import BY_CASE
from masklint.discovery.partners import Shape, shapes_agree
from masklint.discovery.sets import kind_of
from masklint.discovery.surroundings import MANY_FILES, Surroundings
from masklint.discovery.vocabulary import bare, words
from masklint.model.file_group import FileGroup
from masklint.model.layout import SetLayout
from masklint.storage.local import split_extension
from masklint.storage.paths import name_of


def guessed_masks(
    layout: SetLayout,
    surroundings: Surroundings,
    shapes: Mapping[str, Shape],
    in_colour: bool,
    named: Collection[str],
) -> frozenset[str]:
    """`shapes` are those of the readable masks and images, and `named` the files the user named."""
    folders = by_folder(group for group in layout.groups if group.declared is None)
    many = sum(map(bool, layout.pairs.values())) >= MANY_FILES

    def is_known(folder: str, members: list[FileGroup]) -> bool:
        if layout.may_be_output:
            return False
        if surroundings.is_named_for_masks(folder):
            return True
        figures = surroundings.keeps_figures(folder)
        if not many and (in_colour or figures or not layout.has_photos):
            return False
        if not all(
            s.stated_role == "mask" or (s.is_plainly_flat and layout.has_photos) for s in members
        ):
            return False
        paths = [path for group in members for path in group.paths]
        return 2 * sum(_pairs_well(path, layout, shapes, many) for path in paths) > len(paths)

    doubtful = [s for at, members in folders.items() if not is_known(at, members) for s in members]
    if 2 * sum(len(group.names) for group in doubtful) < len(layout.pairs):
        # A case that has lost its image, or has one of the wrong size, is still one of the cases.
        known = {kind_of(group) for group in set(layout.groups) - set(doubtful)}
        doubtful = [group for group in doubtful if kind_of(group) not in known]
    return frozenset(path for group in doubtful for path in group.paths if path not in named)


def _pairs_well(mask: str, layout: SetLayout, shapes: Mapping[str, Shape], many: bool) -> bool:
    images = [image for image in layout.pairs.get(mask, ()) if image in shapes]
    if not images or mask not in shapes:
        return False
    nameless = not bare(words(split_extension(name_of(mask))[0]))  # `mask.png` beside `image.png`
    if layout.how == BY_CASE and not nameless and len(layout.images) < MANY_FILES:
        return False
    own, image = shapes[mask][-2:], shapes[images[0]][-2:]
    return own == image or (many and shapes_agree(own, image))
