"""Deciding what is foreground in predictions of one class: by range, logit, id or colour."""

import math

import numpy as np
from msgspec import Struct

from masklint.evaluation.folder_values import CannotTellError, FolderValues
from masklint.formats.raster import Array, Value
from masklint.measure.channels import components
from masklint.measure.distances import (
    ENCODINGS,
    MAX_UNIT_VALUE,
    TOLERANCE,
    full_scale,
    nearest_class,
    off_blends,
)
from masklint.measure.tally import MAX_VALUES
from masklint.model.scheme import WHITES, Scheme, gap, is_lone_id
from masklint.schemes.palettes import colour_map_curves, colour_map_levels
from masklint.wording import some

_WHITE = 0xFFFFFF
_FULL_STRENGTH = 0.8  # of the farthest colour from the background, which may be JPEG's overshoot
#: Bicubic resizing takes probabilities below 0, but by less than this share of their range.
_MAX_UNDERSHOOT = 0.5
#: What is added to a probability before its logarithm is taken is smaller than this.
_EPSILON = 1e-2
#: JPEG bleeds colour. It moves fewer than this share of the marked pixels further than this.
_MAX_BLED_SHARE, _MAX_BLEED = 0.2, 2 * TOLERANCE
#: In a lossless file, a colour that is further than this from a line or a map is not on it.
_MAX_EXACT_GAP = TOLERANCE / 2
_SAY_WHICH = "Pass --prediction-threshold: 0 if all but 0 is foreground, or the value to exceed"


class Scale(Struct, frozen=True):
    """How strongly each value means foreground, and where that begins."""

    #: What the values are, in words.
    span: str
    cut: float
    #: For one colour on a plain ground: the ground's, and the foreground's.
    colours: tuple[int, int] | None = None
    colour_map: str = ""

    def strength(self, values: Array) -> Array:
        if self.colour_map:
            colours, index = np.unique(values, return_inverse=True)
            return _levels_on(self.colour_map, colours)[0].astype(np.uint8)[index]
        if not self.colours:
            return values
        background, foreground = components(np.array(self.colours), True)
        direction = foreground - background
        along = (components(values, True) - background) @ direction / (direction @ direction)
        return np.rint(along * gap(*self.colours, True))

    def describe(self) -> str:
        return f"{self.span}; foreground is above {self.cut:g}"


def two_classes_of(scheme: Scheme) -> tuple[Value, Value]:
    """Return the background and the foreground of a set of two classes."""
    first, second = scheme.values
    return (second, first) if second == scheme.background else (first, second)


def decide_scale(folder: FolderValues, scheme: Scheme, given: float | None) -> Scale:
    """`given` is the user's threshold. Raises CannotTellError if two readings are plausible."""
    if folder.view == "colour":
        return _colour_scale(folder, scheme, given)
    low, high = folder.extent
    marks = folder.values - {0}
    if low < 0 and (scale := _logits(low, high, given)):
        return scale
    if high <= MAX_UNIT_VALUE:
        return _range(1, given)
    if folder.whole and low == 0 and len(marks) == 1:
        if given is None and _is_other_class(high, scheme):
            raise CannotTellError(
                f"the predictions hold {high} where the masks hold {scheme.foreground}, so it may "
                f"be another class. If so, list both in --classes. {_SAY_WHICH}"
            )
        return _range(high, given)
    if given is not None:
        return _range(full_scale(high, True), given)
    if folder.whole and len(marks) > 1 and all(map(_is_usual_binary, folder.per_file)):
        return Scale(" and ".join(f"0/{mark}" for mark in sorted(marks)), 0)
    if scheme.kind == "instances" and _are_object_ids(folder, scheme):
        return Scale("ids of objects", 0)
    if doubt := _doubt_of_probabilities(folder, scheme):
        raise CannotTellError(f"{doubt}. {_SAY_WHICH}")
    return _range(full_scale(high, True), None)


def _range(top: Value, given: float | None) -> Scale:
    return Scale(f"0 to {top:g}", _cut(top, given))


def _cut(top: Value, given: float | None) -> float:
    """The user's threshold is a share of the range if it is below 1, and else a stored value."""
    if given is None:
        return top / 2
    return given * top if given < 1 else given


def _logits(low: Value, high: Value, given: float | None) -> Scale | None:
    """Return None if the negative values are only what resizing does to probabilities."""
    slight = -low < _MAX_UNDERSHOOT * high
    if low >= -_MAX_UNDERSHOOT and slight:
        return None
    logarithms = math.log(0.5) < high <= _EPSILON
    unsure = low >= -_MAX_UNDERSHOOT or (slight and high > 255 / 2) or logarithms
    if unsure and given is None:
        raise CannotTellError(
            f"the predictions run from {low:.3g} to {high:.3g}, which may or may not be logits. "
            "Pass --prediction-threshold: 0 if they are, or the value to exceed"
        )
    cut = given or 0
    return Scale("logits", math.log(cut / (1 - cut)) if 0 < cut < 1 else cut)


def _is_usual_binary(values: frozenset[int]) -> bool:
    return any(values <= {0, foreground} for foreground in ENCODINGS)


def _is_other_class(value: Value, scheme: Scheme) -> bool:
    ids = scheme.kind == "binary" and not scheme.colour and scheme.foreground < 255
    return ids and is_lone_id(value) and value != scheme.foreground


def _fills_range(folder: FolderValues) -> bool:
    """Whether the highest value would be foreground, as a probability of 8 or 16 bits."""
    high = folder.extent[1]
    top = full_scale(high, True)
    return top / 2 < high <= top * (1 if folder.whole else MAX_UNIT_VALUE)


def _are_object_ids(folder: FolderValues, scheme: Scheme) -> bool:
    deep = folder.extent[0] == 0 and folder.flat and all(file.deep for file in folder.files)
    if not folder.whole or not (folder.outlined or deep):
        return False
    numbered = 1 in folder.values and folder.extent[1] not in WHITES
    return numbered or folder.values <= scheme.legal or not _fills_range(folder)


def _doubt_of_probabilities(folder: FolderValues, scheme: Scheme) -> str | None:
    low, high = folder.extent
    top = full_scale(high, True)
    if not _fills_range(folder):
        return f"the predictions reach only {high:.5g}, so they may be ids or faint probabilities"
    if low == top and all(file.rgb for file in folder.files):
        return "the predictions are all white, which may be the foreground or an empty page"
    if folder.values and any(f.values is None and f.high <= 1 for f in folder.files):
        return f"some predictions run from 0 to 1, and some to {top}"
    faint = any(0 < value <= top / 2 for value in folder.values)
    numbered = folder.outlined and 1 in folder.values and (high < top or 2 not in folder.values)
    # Objects that leave no background between them are flat, yet have no outline.
    packed = folder.flat and low == 0 and high < top - TOLERANCE
    if numbered or (scheme.kind == "instances" and faint and (folder.outlined or packed)):
        values = some(sorted(folder.values), 4)
        return f"the predictions hold patches of {values}, which may be ids or probabilities"
    return None


def _colour_scale(folder: FolderValues, scheme: Scheme, given: float | None) -> Scale:
    if scheme.colour and len(scheme.values) == 2 and folder.values <= set(scheme.values):
        background, foreground = two_classes_of(scheme)
        return _between(int(background), int(foreground), given)
    if name := _colour_map(folder):
        if scheme.kind == "instances" and given is None and len(folder.values) > 2 and folder.flat:
            raise CannotTellError(
                f"the predictions' {name} colours may be ids or probabilities. Save them as numbers"
            )
        return Scale(f"the {name} colour map, 0 to 255", _cut(255, given), colour_map=name)
    if scheme.kind == "instances" and 0 in folder.values and folder.outlined:
        return Scale("colours of objects on black", 0)
    if line := _colour_line(folder):
        return _between(*line, given)
    colours = some([f"#{colour:06x}" for colour, _ in folder.pixels.most_common()], 3)
    raise CannotTellError(
        f"the predictions hold {colours}, and not one colour on black or white, nor a colour map. "
        "They may be photos, overlays or several classes. Check --predictions"
    )


def _between(ground: int, foreground: int, given: float | None) -> Scale:
    cut = _cut(gap(ground, foreground, True), given)
    return Scale(f"#{ground:06x} to #{foreground:06x}", cut, (ground, foreground))


def _levels_on(name: str, colours: Array) -> tuple[Array, Array]:
    """Return the nearest level of a colour map to each colour, and how far off it is."""
    return nearest_class(components(colours, True), colour_map_curves()[name].astype(np.float32))


def _colour_map(folder: FolderValues) -> str | None:
    """Return the colour map that the folder was saved through. JPEG leaves pixels beside it."""
    commonest = [colour for colour, _ in folder.pixels.most_common(MAX_VALUES)]
    if 0 in folder.values and not folder.lossy:  # no map holds pure black
        return None
    if not folder.lossy and len(commonest) > 1:
        return (colour_map_levels(commonest) or (None,))[0]
    for name in colour_map_curves():
        levels, gaps = _levels_on(name, np.array(commonest))
        # A folder of one colour is empty if that colour begins a map.
        starts = levels.min() < TOLERANCE and gaps[levels.argmin()] < _MAX_EXACT_GAP
        if starts and _lie_near(folder, commonest, gaps, levels >= TOLERANCE):
            return name
    return None


def _colour_line(folder: FolderValues) -> tuple[int, int] | None:
    """Return the ground and the foreground, if all colours are blends of those two."""
    pixels = folder.pixels
    grounds = (g for g in (0, _WHITE) if any(gap(c, g, True) < TOLERANCE for c in pixels))
    if (ground := next(grounds, None)) is None:
        return None
    distances = {colour: gap(colour, ground, True) for colour in pixels}
    reach = max(distances.values())
    foreground = max(
        (c for c in pixels if distances[c] >= _FULL_STRENGTH * reach), key=lambda c: pixels[c]
    )
    colours, ends = list(pixels), components(np.array([ground, foreground]), True)
    gaps = off_blends(components(np.array(colours), True), ends, overshoot=1)
    marked = np.array([distances[colour] >= TOLERANCE for colour in colours])
    return (ground, foreground) if _lie_near(folder, colours, gaps, marked) else None


def _lie_near(folder: FolderValues, colours: list[int], gaps: Array, marked: Array) -> bool:
    """Whether the colours' gaps from a curve are no more than noise. `marked` is not ground."""
    off = gaps > (_MAX_BLEED if folder.lossy else _MAX_EXACT_GAP)
    if folder.flat:
        return not off.any()
    pixels = np.array([folder.pixels[colour] for colour in colours])
    return bool(pixels[off].sum() <= _MAX_BLED_SHARE * pixels[marked].sum())
