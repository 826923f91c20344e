"""What a mask's record already shows to stand in the way of repairing it.

`check` uses these to say what is fixable. A record is only a summary of the pixels, so a mask
that passes here still has to pass the verifier.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from masklint.formats.raster import Value
from masklint.measure.channels import components
from masklint.measure.distances import TOLERANCE, off_blends
from masklint.measure.mask import Record
from masklint.model.scheme import (
    gap,
    in_terms_of,
    is_id_like,
    outvoted_values,
    own_foreground,
    stray_pixels,
    stray_values,
    unknown_regions,
)
from masklint.repair.clean_options import CleanOptions
from masklint.repair.noise_causes import LIST_CLASSES, WAY_FORWARD
from masklint.repair.verifier import CLOSE_IDS, GRADED, MIN_BLENDED_SPACING, WIDE_RANGE

#: Resizing rings below 0 by less than this share of the foreground.
_MAX_UNDERSHOOT = 0.25
#: JPEG's noise carries a pixel from one grey to another that is nearer than this.
_MIN_JPEG_SPACING = 1.5 * TOLERANCE

#: Each returns the reason and the way forward, or None.
Check = Callable[[Record, CleanOptions], str | None]


def obstacle(record: Record, cleaning: CleanOptions) -> str | None:
    """Return why the mask cannot be cleaned, and what to do instead."""
    if cleaning.flatten and not record.non_finite:
        keeps_values = not cleaning.mapping and cleaning.foreground in (None, 1)
        return None if keeps_values else "its planes have to be merged first. Run a plain fix"
    own = _OF_BINARY_MASKS if cleaning.scheme.kind == "binary" else _OF_CLASS_MASKS
    checks = (_unclear_label, _outvoted, *own)
    return next(filter(None, (check(record, cleaning) for check in checks)), None)


def rewrite_obstacle(record: Record, cleaning: CleanOptions) -> str | None:
    """Return `obstacle`, or what else would be lost by replacing the file."""
    header = record.header
    if header.fragile:
        return header.fragile
    if header.channels > 2 and header.bits == 16 and header.traits.has_deep_colour:
        return "it is 16-bit RGB, which most tools cut to 8 bits. Export it as greyscale"
    if header.orientation != 1:
        return "it has an orientation tag that a rewrite would drop. Turn it upright first"
    return obstacle(record, cleaning)


def _unclear_label(record: Record, cleaning: CleanOptions) -> str | None:
    scheme = cleaning.scheme
    if scheme.kind == "soft":
        return "it is a soft mask. Pass --kind binary to threshold it"
    if record.alpha == "cut-out" and not scheme.consent.binary:
        return "its colours are a photo, which a mask would replace. To do that, pass --kind binary"
    if scheme.kind == "continuous":
        return "it is a photo, scan or depth map, not a mask. Move it out of the masks"
    if record.non_finite:
        return "it holds NaN or infinity, which may mean background or ignore. Replace them"
    if record.layout == "bands" or (scheme.layered and record.header.channels > 1):
        return "its channels differ and are no 8-bit colour. Save one label per pixel"
    if record.alpha == "conflicting":
        return "its alpha channel and its colours disagree. Export the one that is the label"
    if record.is_photo(scheme.may_be_soft):
        return "it looks like a photo, not a mask. Move it out of the masks"
    if record.palette_colours and scheme.palette_conflict:
        return f"{scheme.palette_conflict}. If the ids are the label, pass --kind {scheme.kind}"
    if scheme.alpha_held and record.alpha == "needless" and record.tally.distinct == 1:
        return "it is opaque all over in a set that keeps labels in alpha. Check if it is full"
    return None


def _outvoted(record: Record, cleaning: CleanOptions) -> str | None:
    scheme = cleaning.scheme
    if scheme.consent.binary or not (odd := outvoted_values(record, scheme)):
        return None
    usual = scheme.outvoted[odd[0]]
    if (scheme.colour and scheme.kind != "binary") or record.tally.distinct == 1:
        return f"its {scheme.code(odd[0])} may be a class. Export it like the others"
    if scheme.kind == "binary" and 2 * odd[0] > usual:
        return (
            f"its {scheme.code(odd[0])} may be a class. If it means foreground, pass --kind binary"
        )
    return f"its {odd[0]} may be a class. If it means {usual}, pass --map {scheme.outvoting_map}"


def _inverted_palette(record: Record, cleaning: CleanOptions) -> str | None:
    if [gap(colour, 0, True) < 3 * TOLERANCE for colour in record.palette_colours] == [False, True]:
        return (
            "its palette shows the background id in colour and the other id in black, "
            "so libraries disagree on its foreground. Export it as greyscale"
        )
    return None


def _ignore_value(record: Record, cleaning: CleanOptions) -> str | None:
    tally, scheme = record.tally, cleaning.scheme
    if tally.low < -_MAX_UNDERSHOOT * own_foreground(record, scheme):
        if tally.noise and tally.low not in tally.classes and isinstance(tally.low, float):
            return "a spline has swung its values far below 0. Resample it with nearest neighbour"
        return f"it holds {tally.low:g}, which may mean ignore. Pass --ignore-value {tally.low:g}"
    if record.margin_only and scheme.has_ones and not scheme.consent.binary:
        return (
            "its 255 lies along the border, in a set with 0/1 masks, so it may mean no data. "
            "Pass --ignore-value 255, or --kind binary"
        )
    return None


def _faint_foreground(record: Record, cleaning: CleanOptions) -> str | None:
    high, top = record.tally.high, own_foreground(record, cleaning.scheme)
    if record.layout == "colour":
        return None
    small = top < 2 * TOLERANCE or 0 < high < TOLERANCE
    if record.is_compressed and small and not _fractions(record):
        return "JPEG has mixed up its small values (0/1) beyond repair. Export it again as PNG"
    if 0 < high * 255 < cleaning.threshold * top:
        return (
            f"its highest value is {high:g}, so a threshold of {cleaning.threshold} would empty "
            "it. Look at it, or pass --kind binary with a lower --threshold"
        )
    return None


def _other_regions(record: Record, cleaning: CleanOptions) -> str | None:
    """Even with --kind binary, a second colour or an unlisted class is more than noise."""
    scheme, top = cleaning.scheme, own_foreground(record, cleaning.scheme)
    classes = record.tally.classes
    if record.layout == "colour":
        others = [v for v in classes if min(gap(v, 0, True), gap(v, top, True)) > 2 * TOLERANCE]
        if others or (top < 256 and top not in classes and not scheme.colour):
            way = "Pass --kind colours" if scheme.colour else "Export it like the others"
            return f"it has several colours, which may be classes. {way}"
    elif scheme.values_declared and (unknown := set(unknown_regions(record, scheme)) - {top}):
        return f"its region of {min(unknown):g} is no declared class. Add it to --classes"
    elif not record.tally.noise and (ids := [v for v in classes if 0 < v * 255 / top < TOLERANCE]):
        return f"its region of {ids[0]:g} looks like a class id. Pass --kind classes"
    return None


def _colours_among_ids(record: Record, cleaning: CleanOptions) -> str | None:
    if record.layout == "colour" and not cleaning.scheme.colour:
        return "it holds colours where its set holds ids. Export it like the others"
    return None


def _compressed_ids(record: Record, cleaning: CleanOptions) -> str | None:
    scheme = cleaning.scheme
    if record.is_compressed and (
        scheme.kind == "instances"
        or (not scheme.colour and is_id_like(scheme.values))
        or (not scheme.colour and _spacing(scheme.legal) < _MIN_JPEG_SPACING)
    ):
        return "JPEG has mixed up its ids beyond repair. Export it again as PNG"
    return None


def _blended_ids(record: Record, cleaning: CleanOptions) -> str | None:
    scheme = cleaning.scheme
    tally = record.tally
    blended = (tally.noise or record.rims) and not scheme.colour and not _fractions(record)
    if (
        not blended
        or _spacing(scheme.legal) >= MIN_BLENDED_SPACING
        or not stray_pixels(record, scheme)
    ):
        return None
    # An id that fills no region here is a thin class in one place and a blend in the next.
    if thin := sorted(scheme.legal.intersection(tally.values).difference(tally.classes)):
        return (
            f"smooth resizing has blended its ids, so its {thin[0]:g} may be a class or a blend. "
            "Resize the original with nearest neighbour"
        )
    return None if scheme.consent.classes else CLOSE_IDS


def _unknown_class(record: Record, cleaning: CleanOptions) -> str | None:
    scheme = cleaning.scheme
    if scheme.kind == "instances":
        return None
    if not scheme.values:
        return "no class could be told from the noise. Pass --classes"
    if unknown := unknown_regions(record, scheme):
        way = "Add it to --classes" if isinstance(unknown[0], int) else "Export it again"
        return f"its region of {scheme.label(unknown[0])} is no known class. {way}"
    return None


_OF_BINARY_MASKS: tuple[Check, ...] = (
    _inverted_palette,
    _ignore_value,
    _faint_foreground,
    _other_regions,
)
_OF_CLASS_MASKS: tuple[Check, ...] = (
    _colours_among_ids,
    _compressed_ids,
    _blended_ids,
    _unknown_class,
)


def likely_refusal(record: Record, cleaning: CleanOptions) -> str | None:
    """Return what the verifier is likely to say against cleaning the mask. It errs towards no."""
    scheme = cleaning.scheme
    if scheme.consent.binary or scheme.consent.classes or not stray_pixels(record, scheme):
        return None
    if scheme.is_mapped_binary:  # two colours this far apart hide no third
        return None
    binary = scheme.kind == "binary"
    colour = record.layout == "colour" if binary else scheme.colour
    labels = (0, own_foreground(record, scheme)) if binary else tuple(scheme.legal)
    advice = WAY_FORWARD if binary and not colour else LIST_CLASSES
    if _fractions(record):
        soft = "its fractions may be meant. Then pass --kind soft"
        return GRADED if binary else f"{soft}. {LIST_CLASSES}"
    if record.tally.noise is None:
        strays = scheme.examples(stray_values(record, scheme))
        return f"its edges are sharp, so {strays} may be a class. {advice}"
    if not colour and (reason := _unusual_range(labels)):
        return reason
    spelt = _part_off_labels(record, labels, colour)
    return spelt and f"its part of about {spelt} may be a class. {advice}"


def _unusual_range(labels: tuple[Value, ...]) -> str | None:
    if max(labels) > 255 and sorted(labels) != [0, 65535]:
        return WIDE_RANGE
    return CLOSE_IDS if _spacing(labels) < MIN_BLENDED_SPACING else None


def _part_off_labels(record: Record, labels: tuple[Value, ...], colour: bool) -> str | None:
    """Return a value under the noise that is no label, and no blend of two colours."""
    tally, centres = record.tally, components(np.array(labels), colour)
    reach = 2 * TOLERANCE * (1 if colour else max(1, max(labels) / 255))
    suspects = tally.noise.suspects if tally.noise else ()
    for value in in_terms_of((*tally.classes, *suspects), record, colour):
        point = components(np.array([value]), colour)
        if (off_blends(point, centres) if colour else np.abs(point - centres).min()) > reach:
            return f"#{int(value):06x}" if colour else f"{value:g}"
    return None


def _fractions(record: Record) -> list[float]:
    return [value for value in record.tally.values if isinstance(value, float)]


def _spacing(values: Iterable[Value]) -> float:
    return min((high - low for low, high in pairwise(sorted(values))), default=np.inf)
