"""Proposing a mask's labels without its noise. The verifier decides whether they are used."""

import numpy as np

from masklint.formats.raster import Array, Value
from masklint.measure.channels import as_colours, components, pack
from masklint.measure.mask import Mask, Record
from masklint.measure.runs import strips
from masklint.model.scheme import Scheme, is_smeared, stray_pixels
from masklint.repair.jpeg_replay import corrected_by_replay
from masklint.repair.snapping import snap


def threshold(mask: Mask, top: Value, cut: int) -> Array:
    """Return uint8 0 and 1: whether each pixel is at least `cut` / 255 of the way to `top`."""
    if mask.layout == "colour":
        colour = components(np.array(top), True)
        share = cut / 255 * float(colour @ colour)
        parts = [components(rows, True) @ colour >= share for rows in strips(mask.plane)]
        chosen = np.concatenate(parts).reshape(mask.plane.shape)
    elif mask.plane.dtype.kind == "f":
        chosen = mask.plane >= mask.plane.dtype.type(cut * top / 255)
    else:
        chosen = mask.plane >= -(-cut * int(top) // 255)
    return chosen.view(np.uint8)


def as_spelt_in(mask: Mask, colour: bool) -> Array:
    """Return the plane in its set's terms: among colours, greys and palette ids are colours."""
    if not colour or mask.layout == "colour":
        return mask.plane
    if mask.palette is not None:
        return pack(mask.palette).take(mask.plane, mode="clip")
    return as_colours(mask.plane)


def snap_to_classes(mask: Mask, plane: Array, record: Record, scheme: Scheme) -> Array:
    """Return a plane that holds only the scheme's classes: the same one if it does already."""
    if not stray_pixels(record, scheme):
        return plane
    classes = np.array(sorted(scheme.legal))
    classes = classes[classes.astype(plane.dtype) == classes].astype(plane.dtype)
    noise = record.tally.noise if is_smeared(record, scheme) else None
    snapped = snap(plane, classes, scheme.colour, noise)
    return corrected_by_replay(mask, plane, snapped, classes, scheme.colour)
