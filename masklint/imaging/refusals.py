"""When cleaning could lose a label. Decided from the record, so `check` can tell in advance."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from masklint.imaging.channels import components
from masklint.imaging.distances import TOLERANCE, off_blends
from masklint.imaging.mask import Record
from masklint.imaging.raster import Value
from masklint.imaging.recipe import Recipe
from masklint.imaging.scheme import (
    gap,
    in_terms_of,
    is_id_like,
    own_foreground,
    stray_values,
    unknown_regions,
)
from masklint.wording import some


def refusal(record: Record, recipe: Recipe) -> str:
    """Why cleaning could lose a label, and what to do instead. Empty if it is safe."""
    scheme = recipe.scheme
    if scheme.kind == "soft":
        return "it is a soft mask. Pass --kind binary to threshold it"
    if record.non_finite:
        return "it holds NaN or infinity, which may mean background or ignore. Replace them"
    if record.layout == "bands":
        return "its channels differ and are no 8-bit colour. Save one label per pixel"
    if record.alpha == "conflicting":
        return "its alpha channel and its colours disagree. Export the one that is the label"
    if record.is_photo(scheme.may_be_soft):
        return "it looks like a photo, not a mask. Move it out of the masks"
    if record.inks and scheme.palette_conflict:
        return f"{scheme.palette_conflict}. If the ids are the label, pass --kind {scheme.kind}"
    if (
        scheme.recurring
        and not scheme.values_declared
        and (dots := set(scheme.recurring) & set(stray_values(record, scheme)))
    ):
        return f"most masks have dots of {scheme.label(min(dots))}, perhaps a class. Pass --classes"
    if scheme.alpha_held and record.alpha == "needless" and record.tally.distinct == 1:
        return "it is opaque all over in a set that keeps labels in alpha. Check if it is full"
    if scheme.kind == "binary":
        return _binary_refusal(record, recipe)
    return _class_refusal(record, recipe)


def rewrite_refusal(record: Record, recipe: Recipe) -> str:
    """`refusal`, and what else would be lost by replacing the file."""
    header = record.header
    if header.fragile:
        return header.fragile
    if header.channels > 2 and header.bits == 16 and header.format in ("PNG", "TIFF"):
        return "it is 16-bit RGB, which most tools cut to 8 bits. Export it as greyscale"
    if header.orientation != 1:
        return "it has an orientation tag that a rewrite would drop. Turn it upright first"
    if recipe.scheme.kind == "binary" and header.nodata == recipe.foreground:
        return f"its nodata value is {recipe.foreground}, the new foreground. Change --encoding"
    return refusal(record, recipe)


def _binary_refusal(record: Record, recipe: Recipe) -> str:
    tally, scheme = record.tally, recipe.scheme
    top = own_foreground(record, scheme)
    blackness = [gap(ink, 0, True) < 3 * TOLERANCE for ink in record.inks]
    if blackness == [False, True]:
        return (
            "its palette shows the background id in colour and the other id in black, "
            "so libraries disagree on its foreground. Export it as greyscale"
        )
    if tally.low == 255 and scheme.foreground == 1 and not scheme.kind_declared:
        return "it is 255 all over in a 0/1 set. Pass --ignore-value 255, or --kind binary"
    if not scheme.kind_declared and (
        thin := _thin_class(record, (0, top), record.layout == "colour")
    ):
        return (
            f"its thin parts of {thin} may be a class. Pass --kind binary, or list it in --classes"
        )
    if record.layout == "colour":
        others = [
            v for v in tally.classes if min(gap(v, 0, True), gap(v, top, True)) > 2 * TOLERANCE
        ]
        if others or (top < 256 and top not in tally.classes and not scheme.colour):
            return "it has several colours, which may be classes. Pass --kind colours"
        return ""
    faint = top < 2 * TOLERANCE or 0 < tally.high < TOLERANCE
    if record.is_compressed and faint and not _is_float(record):
        return "JPEG has mixed up its small values (0/1) beyond repair. Export it again as PNG"
    if tally.high > 0 and tally.high * 255 < recipe.threshold * top:
        return (
            f"its highest value is {tally.high:g}, so a threshold of {recipe.threshold} "
            "would empty it. Look at it, or lower --threshold"
        )
    if scheme.values_declared and (unknown := set(unknown_regions(record, scheme)) - {top}):
        return f"its region of {min(unknown):g} is no declared class. Add it to --classes"
    level = 255 / top
    if tally.low < -0.25 * top:
        return f"it holds {tally.low:g}, which may mean ignore. Pass --ignore-value {tally.low:g}"
    ids = [v for v in tally.classes if 0 < v * level < TOLERANCE and not tally.noise]
    if ids:
        return f"its regions of {some(ids)} look like class ids. Pass --kind classes"
    pairs = zip(tally.values, tally.counts, strict=True)
    lines = [value for value, count in pairs if value in tally.linked and count >= 9]
    middling = [
        value
        for value in sorted({*tally.classes, *lines})
        if min(abs(value), abs(value - top)) * level > 2 * TOLERANCE
    ]
    if middling and not scheme.kind_declared:
        return (
            f"its region of value {some(middling)} may be a class. "
            "Pass --kind binary to threshold it, or --classes to keep it"
        )
    return ""


def _thin_class(record: Record, legal: Collection[Value], colour: bool) -> str:
    """A value under the noise that neither is, nor comes from blending, the legal ones."""
    noise = record.tally.noise
    for value in in_terms_of(noise.suspects if noise else (), record, colour):
        point, centres = (components(np.array(own), colour) for own in ([value], list(legal)))
        distance = off_blends(point, centres) if colour else np.abs(point - centres).min()
        if distance > 2 * TOLERANCE:
            return f"#{int(value):06x}" if colour else f"about {value:g}"
    return ""


def _is_float(record: Record) -> bool:
    return any(isinstance(value, float) for value in record.tally.values)


def _class_refusal(record: Record, recipe: Recipe) -> str:
    tally, scheme = record.tally, recipe.scheme
    if record.layout == "colour" and not scheme.colour:
        return "it holds colours where its set holds ids. Export it like the others"
    jpeg = record.is_compressed
    if scheme.kind == "instances":
        return "JPEG has mixed up its ids beyond repair. Export it again as PNG" if jpeg else ""
    ids = not scheme.colour and is_id_like(scheme.values)
    pairs = pairwise(sorted(scheme.legal)) if jpeg and not scheme.colour else ()
    if jpeg and (ids or any(high - low < 1.5 * TOLERANCE for low, high in pairs)):
        return "JPEG has mixed up its class ids beyond repair. Export it again as PNG"
    if not scheme.values:
        return "no class could be told from the noise. Pass --classes"
    if unknown := unknown_regions(record, scheme):
        return f"its region of {scheme.label(unknown[0])} is no known class. Add it to --classes"
    if not scheme.values_declared:
        if thin := _thin_class(record, scheme.legal, scheme.colour):
            return f"its thin parts of {thin} may be a class. Pass --classes to say which are"
        slack = 0 if ids else 2 * TOLERANCE
        for value in in_terms_of(tally.linked, record, scheme.colour):
            if min(gap(value, known, scheme.colour) for known in scheme.legal) > slack:
                return (
                    f"its patch of {scheme.label(value)} may be a rare class. "
                    "Pass --classes to say which values are classes"
                )
    return ""
