"""Floats that stand for whole ids, as a NIfTI's scale factor leaves them: 0.996, 2.0000001."""

from typing import NamedTuple

import numpy as np

from masklint.formats.raster import Array
from masklint.measure.runs import distinct_values
from masklint.measure.tally import MAX_VALUES

#: A scale factor moves an id by half a step of 8 bits at most, or by this among small ids.
_MIN_SCALING_ERROR = 0.02
#: Further off than this, a value is no nearer to one id than a weight would be.
_MAX_SCALING_ERROR = 0.3
#: Arithmetic leaves several values this near to one id.
_ARITHMETIC_ERROR = 1e-4
_MAX_ID = 2**24  # float32 holds no larger whole number exactly
_MAX_EXAMPLES = 4


class Rounding(NamedTuple):
    """What a file stores in place of whole numbers."""

    examples: tuple[float, ...]
    pixels: int


def round_ids(plane: Array, listed: tuple[float, ...]) -> tuple[Array, Rounding] | None:
    """Return a float plane as integers, if each of its values stands for a whole number.

    `listed` are its commonest values, which spare most planes a second pass.
    """
    if not _stand_for_ids(np.array(listed, float)):
        return None
    values = distinct_values(plane) if len(listed) == MAX_VALUES else np.array(listed, plane.dtype)
    if not _stand_for_ids(values.astype(float)):
        return None
    whole = np.rint(plane)
    examples = values[values != np.rint(values)][-_MAX_EXAMPLES:]
    # Through text, a float32 keeps its own few digits.
    spelt = tuple(float(str(value)) for value in examples)
    rounding = Rounding(spelt, int(np.count_nonzero(whole != plane)))
    low, high = round(values[0]), round(values[-1])
    return whole.astype(np.min_scalar_type(high) if low >= 0 else np.int32), rounding


def _stand_for_ids(values: Array) -> bool:
    whole = np.rint(values)
    error = np.abs(values - whole).max()
    if not error or not 1 <= np.abs(whole).max() <= _MAX_ID:
        return False
    half_step = np.ptp(values) / 255 / 2
    scaled = error <= min(max(_MIN_SCALING_ERROR, half_step), _MAX_SCALING_ERROR)
    # Smoothed labels, such as 0.01 and 0.99, move the background too. A scale factor does not.
    scaled = scaled and (whole[0] != 0 or abs(values[0]) < _ARITHMETIC_ERROR)
    return bool(error < _ARITHMETIC_ERROR or (scaled and len(np.unique(whole)) == len(values)))
