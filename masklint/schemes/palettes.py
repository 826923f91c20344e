"""Recognising the colours that common tools give to ids: colour maps, and the VOC palette."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from masklint.formats.raster import Array, Value
from masklint.measure.channels import grey, pack, unpack

#: The interpolation of a map's samples and JPEG each move a colour by about half of this.
_OFF_CURVE = 9
#: A colour is a map's first or last if it is this many levels from it.
END_LEVELS = 4
#: VOC has 21 classes. With more, most greys would match one.
_VOC_CLASSES = 21
_VOC_VOID = 255


def colour_map_levels(colours: Sequence[Value]) -> tuple[str, list[int]] | None:
    """Return the colour map that holds all of these colours, and the level of each, 0 to 255."""
    points = unpack(np.array(colours, np.uint32)).astype(float)
    for name, curve in colour_map_curves().items():
        gaps = np.abs(points[:, None] - curve).max(axis=2)
        levels = gaps.argmin(axis=1)
        # Two colours may lie on a curve by chance, but not at both of its ends.
        telling = len(colours) > 2 or levels.max() >= 255 - END_LEVELS
        if gaps.min(axis=1).max() <= _OFF_CURVE and levels.min() <= END_LEVELS and telling:
            return name, levels.tolist()
    return None


@cache
def colour_map_curves() -> dict[str, Array]:
    """Return each map as (256, 3) floats."""
    curves = {}
    for name, text in tomllib.loads(
        Path(__file__).with_name("colour_maps.toml").read_text()
    ).items():
        samples = unpack(np.array([int(code, 16) for code in text.split()], np.uint32))
        levels = np.linspace(0, 255, len(samples))
        curves[name] = np.column_stack([np.interp(range(256), levels, own) for own in samples.T])
    return curves


def voc_ids(values: Sequence[Value], colour: bool) -> dict[Value, int] | None:
    """Return the id behind each value, if all are colours of the VOC palette or else their greys.

    labelme and many other tools use that palette too. Its void is the id 255.
    """
    ids = np.array([*range(_VOC_CLASSES), _VOC_VOID])
    # Each three bits of an id add one bit to red, green and blue, from the highest down.
    bits = ids[:, None, None] >> (3 * np.arange(3)[:, None] + np.arange(3)) & 1
    palette = (bits << (7 - np.arange(3))[:, None]).sum(axis=1).astype(np.uint8)
    known = (pack(palette) if colour else grey(palette)).astype(np.int64)
    found = {}
    for value in values:
        # OpenCV rounds a grey down where Pillow rounds it to the nearest.
        matches = ids[(known == value) | ((known == value + 1) & (not colour))]
        if not len(matches):
            return None
        found[value] = int(matches[0])
    return found
