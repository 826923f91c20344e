"""Deciding which class each predicted value means, in a set of several classes."""

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec import Struct

from masklint.evaluation.folder_values import CannotTellError, FolderValues
from masklint.evaluation.known_classes import KnownClasses, Meaning, all_reach, may_be_stretched
from masklint.fixing.renumbering import consecutive
from masklint.formats.raster import Value
from masklint.measure.channels import grey, unpack
from masklint.measure.distances import SMALL_ID_LIMIT
from masklint.model.scheme import Scheme, is_id_like
from masklint.schemes.palettes import END_LEVELS, colour_map_levels, voc_ids
from masklint.wording import count, some

#: A model may predict this many classes that no mask has, or as many as the masks have.
_MAX_NEW_CLASSES = 8
_MASKS_VALUES = "the masks' values"


class Numbering(Struct, frozen=True):
    #: What the predicted values are, in words.
    name: str
    meaning: Meaning
    #: It is one of several that fit, or rests on an order that nobody declared.
    guessed: bool = False
    #: If the values are ids spread out to be seen: those of the lowest and the highest level.
    ends: tuple[Value, ...] = ()

    def describe(self) -> str:
        return self.name


def decide_numbering(folder: FolderValues, known: KnownClasses) -> Numbering | None:
    """Return the likeliest numbering that accounts for every predicted value, if one does."""
    seen = folder.values
    if not folder.whole:
        return None
    fitting = [one for one in _candidates(folder, known) if seen <= one.meaning.keys()]
    if not fitting:
        return None
    first = fitting[0]
    # Predictions in the masks' own levels are in doubt only if the masks do not look the same.
    ends = first.ends or (() if all_reach(known.per_file, known.ends) else known.ends)
    if may_be_stretched(folder.per_file, ends, len(known.scheme.values)):
        raise CannotTellError(
            "each prediction may have been stretched to its own highest class, so one level may "
            "mean several classes. Save the predictions as ids"
        )
    rivalled = any(other.meaning[v] != first.meaning[v] for other in fitting[1:] for v in seen)
    # A model seldom predicts the ignore value, so its white may be a class.
    ignores = any(first.meaning[value] == known.scheme.ignore for value in seen)
    return Numbering(first.name, first.meaning, first.guessed or rivalled or ignores)


def _candidates(folder: FolderValues, known: KnownClasses) -> Iterator[Numbering]:
    """Yield the numberings that a model may have used, the likeliest first."""
    scheme, colour = known.scheme, folder.view == "colour"
    own = {value: value for value in scheme.legal}
    planes = max(file.planes for file in folder.files)
    if planes:
        yield from _of_planes(planes, scheme)
        return
    if colour == scheme.colour:
        yield Numbering(_MASKS_VALUES, own)
    yield Numbering("the masks' values before their renumbering", known.earlier)
    if colour:
        yield from _of_colours(folder, known)
    else:
        yield from _of_numbers(folder, scheme)
    if colour == scheme.colour and not _holds_ids(scheme) and _has_new_classes(folder, scheme):
        yield Numbering(_MASKS_VALUES, own | {value: value for value in folder.values}, True)


def _holds_ids(scheme: Scheme) -> bool:
    return not scheme.colour and is_id_like(scheme.values)


def _in_order(scheme: Scheme) -> Numbering:
    meaning: Meaning = {id_: value for value, id_ in consecutive(scheme).items()}
    return Numbering("ids in the classes' order", meaning, not scheme.values_declared)


def _as_ids(scheme: Scheme) -> Iterator[Numbering]:
    """Yield the ids that masks of colours or grey levels may stand for."""
    ids = voc_ids(sorted(scheme.legal), scheme.colour)
    if ids and not scheme.table_ids:
        yield Numbering("ids of the VOC palette", {i: value for value, i in ids.items()}, True)
    yield _in_order(scheme)


def _of_planes(planes: int, scheme: Scheme) -> Iterator[Numbering]:
    name = f"scores of {planes} classes"
    if _holds_ids(scheme) and 0 <= scheme.values[0] <= scheme.values[-1] < planes:
        yield Numbering(name, {id_: id_ for id_ in range(planes)}, not scheme.values_declared)
    elif not _holds_ids(scheme) or planes == len(scheme.values):
        for ids in _as_ids(scheme):
            if sum(id_ < planes for id_ in ids.meaning) == len(scheme.values):
                yield Numbering(name, ids.meaning, ids.guessed)


def _of_numbers(folder: FolderValues, scheme: Scheme) -> Iterator[Numbering]:
    seen = folder.values
    if scheme.colour:
        colours = sorted(scheme.legal)
        greys = dict(zip(grey(unpack(np.array(colours))).tolist(), colours, strict=True))
        if len(greys) == len(colours):
            yield Numbering("the greys of the masks' colours", greys)
    if not _holds_ids(scheme):
        yield from _as_ids(scheme)
    else:
        if scheme.values_declared:
            yield _in_order(scheme)
        if _has_new_classes(folder, scheme):
            # Ids that are shifted or scaled leave out the background, or several classes.
            unused = set(scheme.values) - seen
            shifted = scheme.background in unused or len(unused) > 1
            yield Numbering(_MASKS_VALUES, {v: v for v in seen | scheme.legal}, shifted)
        yield _in_order(scheme)
    if not seen <= scheme.legal or scheme.colour:
        yield from _of_levels("levels of grey", {value: value for value in seen}, scheme)


def _of_colours(folder: FolderValues, known: KnownClasses) -> Iterator[Numbering]:
    scheme, seen = known.scheme, sorted(folder.values)
    yield Numbering("the colours of the masks' palette", known.palette)
    if _holds_ids(scheme) and (ids := voc_ids(seen, True)):
        yield Numbering("colours of the VOC palette", ids, True)
    if not scheme.legal.issuperset(seen) and (found := colour_map_levels(seen)):
        levels = dict(zip(seen, found[1], strict=True))
        yield from _of_levels(f"levels of the {found[0]} colour map", levels, scheme)


def _of_levels(name: str, levels: Mapping[int, int], scheme: Scheme) -> Iterator[Numbering]:
    """Yield ids that were spread evenly to be seen: up to 255, or else with every class shown."""
    by_id = {v: v for v in scheme.values} if _holds_ids(scheme) else next(_as_ids(scheme)).meaning
    last = max((id_ for id_, value in by_id.items() if value != scheme.ignore), default=0)
    tops = [255, max(levels.values())] if len(levels) == len(scheme.values) else [255]
    for step in (top / last for top in tops if last > 0 and top / last > 2 * END_LEVELS):
        ids = {value: round(level / step) for value, level in levels.items()}
        even = all(abs(ids[value] * step - level) <= END_LEVELS for value, level in levels.items())
        if even and len(by_id.keys() & ids.values()) == len(ids):
            ends = tuple(value for value, id_ in ids.items() if id_ in (0, last))
            meaning: Meaning = {value: by_id[id_] for value, id_ in ids.items()}
            yield Numbering(name, meaning, True, ends if len(ends) == 2 else ())


def _has_new_classes(folder: FolderValues, scheme: Scheme) -> bool:
    """Whether the values that no mask has are classes, and not noise or another encoding."""
    new = folder.values - scheme.legal
    if folder.lossy or not 0 < len(new) <= max(_MAX_NEW_CLASSES, len(scheme.values)):
        return False
    shared = bool((folder.values & set(scheme.values)) - {scheme.background})
    if not _holds_ids(scheme):
        return shared
    return shared or 0 <= min(new) <= max(new) < scheme.values[-1] + SMALL_ID_LIMIT


def explain_misfit(folder: FolderValues, scheme: Scheme) -> str:
    """Return why no numbering fits."""
    classes = count(len(scheme.values), "class", "classes")
    if planes := max(file.planes for file in folder.files):
        return (
            f"the predictions have {planes} planes, and the masks {classes}. "
            "List the class of each plane in --classes"
        )
    if not folder.whole:
        return (
            f"the predictions have one score per pixel, and the masks {classes}. "
            "Save ids, or a plane for each class"
        )
    colour = folder.view == "colour"
    unknown = sorted(folder.values - (scheme.legal if colour == scheme.colour else {0}))
    values = some(unknown, 3, "#{:06x}".format if colour else str)
    if not folder.flat and len(unknown) > _MAX_NEW_CLASSES:
        return (
            f"the predictions hold {values}, as probabilities, JPEG or smooth resizing do, "
            f"and the masks {classes}. Save ids in a lossless file, or a plane for each class"
        )
    return (
        f"the predictions hold {values}, and nothing says which classes those are. "
        "Save them in the masks' values"
        + ", or list every class in --classes"
        * (not scheme.values_declared)
    )
