"""The ways in which training code turns a stored mask into foreground."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from masklint.evaluation.metrics import dice
from masklint.formats.raster import Array, Value
from masklint.measure.channels import grey
from masklint.measure.mask import Mask
from masklint.measure.runs import joint_runs

_MID_GREY = 127


class Reading(NamedTuple):
    code: str
    apply: Callable[[Array], Array]


READINGS = {
    "nonzero": Reading("m > 0", lambda m: m > 0),
    "max": Reading("m == m.max()", lambda m: m == m.max()),
    # On an empty mask the code divides by zero, and NaN is not above anything.
    "half-max": Reading("m / m.max() > 0.5", lambda m: (m > m.max() / 2) & (m.max() > 0)),
    "above-127": Reading("m > 127", lambda m: m > _MID_GREY),
    "one": Reading("m == 1", lambda m: m == 1),
    "to-tensor": Reading("(m / 255).astype(int)", lambda m: (m / 255).astype(int) != 0),
}


def as_loaded(mask: Mask) -> Array:
    """The `m` of the readings: the stored values, or their grey if there are channels."""
    if mask.layout in ("single", "equal"):
        return mask.plane
    return np.ascontiguousarray(grey(mask.raster.pixels))


def reading_bits(values: Array) -> Array:
    """Return a uint8 for each of a mask's values, with a bit for each reading that selects it."""
    if values.dtype == np.uint8:
        return _bits_up_to(int(values.max()))[values]
    return _bits(values)


@cache
def _bits_up_to(highest: int) -> Array:
    """A reading depends only on a value and on the mask's highest."""
    return _bits(np.arange(highest + 1))


def _bits(values: Array) -> Array:
    rows = [reading.apply(values) for reading in READINGS.values()]
    return np.packbits(rows, axis=0, bitorder="little")[0]


def losing_readings(foreground: Value) -> list[str]:
    """The readings that find no foreground in a clean mask of this encoding."""
    clean = np.array([0, foreground])
    return [name for name, reading in READINGS.items() if not reading.apply(clean)[1]]


def damage(mask: Mask, fixed: Array) -> dict[str, float]:
    """The Dice of a fixed mask against the stored one, under the two commonest readings."""
    (stored, truth), pixels = joint_runs(as_loaded(mask), fixed)
    truth = truth != 0
    scores = {}
    for name in ("nonzero", "max"):
        read = READINGS[name].apply(stored)
        cells = (read & truth, read & ~truth, ~read & truth)
        scores[name] = dice(*(int(pixels @ cell) for cell in cells))
    return scores
