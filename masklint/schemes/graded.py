"""Sets with graded values: soft masks, and scans or depth maps, which are no masks."""

import math
from collections.abc import Sequence
from statistics import median

from masklint.formats.raster import METADATA_PRECISION
from masklint.measure.distances import MAX_UNIT_VALUE, SMALLEST_BRIGHT_LEVEL, TOLERANCE
from masklint.measure.look import blurred_ids, has_grain
from masklint.measure.mask import Record
from masklint.measure.tally import Tally

_SOFT_WORDS = {"alpha", "matte", "mattes", "matting", "soft", "pha"}
#: Pixels far from every class per edge pixel. A mask enlarged four times stays below this.
_SOFT_EDGE_WIDTH = 4.6
#: In a set that is named as soft, it is enough that the edges are not plainly hard.
_NAMED_SOFT_EDGE_WIDTH = 0.2
#: Resized vessels keep more of their marked pixels at exactly 1 than a probability map has.
_MAX_CERTAIN_SHARE = 0.1
#: The mean of a few raters has few values, in wider bands than a resize gives so few.
_MAX_RATERS = 6
_MIN_DISAGREEMENT_WIDTH = 1.5
#: Fewer values may be blended ids.
_MIN_GRADED_VALUES = 24
#: A soft mask rests at either end of its range in more of its pixels than this.
_MIN_RESTING_SHARE = 0.4
#: A soft mask of 16 bits comes at least this near to white.
_MIN_DEEP_SOFT_TOP = 0.7 * 65535
#: Labels, however blurred, keep more of their marked pixels at a class's exact value.
_MAX_LEVEL_SHARE = 0.5


def is_soft(records: Sequence[Record], words: frozenset[str]) -> bool:
    """Whether the masks are mattes or probabilities."""
    if 2 * sum(bool(r.tally.noise and blurred_ids(r.tally)) for r in records) > len(records):
        return False
    widths = [record.tally.noise.edge_width if record.tally.noise else 0 for record in records]
    named = bool(words & _SOFT_WORDS)
    wide = bool(widths) and median(widths) > (_NAMED_SOFT_EDGE_WIDTH if named else _SOFT_EDGE_WIDTH)
    return wide or 2 * sum(_holds_probabilities(r.tally) for r in records) > len(records)


def _holds_probabilities(tally: Tally) -> bool:
    if tally.low < 0 or tally.high > 1 or isinstance(sum(tally.values), int):
        return False
    if tally.noise and tally.distinct <= _MAX_RATERS + 1:
        return tally.noise.edge_width > _MIN_DISAGREEMENT_WIDTH
    if tally.noise:
        return tally.count((1,)) < _MAX_CERTAIN_SHARE * (tally.pixels - tally.count((0,)))
    smoothed = tally.low > 0 and math.isclose(tally.low + tally.high, 1, rel_tol=METADATA_PRECISION)
    # Where raters disagree, their mean runs in bands between the background and the foreground.
    bands = [value for value in tally.linked if isinstance(value, float)]
    return smoothed or (tally.high == 1 and 2 * len(bands) >= tally.distinct - 2 > 0)


def is_continuous(records: Sequence[Record]) -> bool:
    """Whether most files hold measurements, such as brightness or depth, and no labels."""
    return 2 * sum(is_scan(r) or _is_measured(r) for r in records) > len(records)


def is_scan(record: Record) -> bool:
    """Whether it is a photo or a scan, which has grain where a depth map is smooth."""
    noise = record.tally.noise
    if noise is None or record.look != "photo":
        return False
    varied = noise.edge_width > _SOFT_EDGE_WIDTH or noise.unexplained > 1 - _MIN_RESTING_SHARE
    return has_grain(noise) and varied


def _is_measured(record: Record) -> bool:
    tally = record.tally
    if tally.noise is None or tally.distinct <= _MIN_GRADED_VALUES or record.layout == "colour":
        return False
    marked = tally.pixels - tally.count((0,))
    if blurred_ids(tally) or tally.count(set(tally.classes) - {0}) > _MAX_LEVEL_SHARE * marked:
        return False
    if record.header.bits <= 8 and isinstance(tally.high, int):
        greys = tally.count_above(TOLERANCE) - tally.count_above(255 - TOLERANCE)
        too_dark = tally.high < SMALLEST_BRIGHT_LEVEL and not record.is_compressed
        return too_dark or greys > (1 - _MIN_RESTING_SHARE) * tally.pixels
    return not _has_soft_range(tally) or tally.noise.unexplained > 1 - _MIN_RESTING_SHARE


def _has_soft_range(tally: Tally) -> bool:
    """Whether the values run from 0 to 1, to 255 or to 65535, give or take a resize's overshoot."""
    high = tally.high
    near_white = 255 - TOLERANCE <= high <= 255 * MAX_UNIT_VALUE
    usual_top = high <= MAX_UNIT_VALUE or near_white or high >= _MIN_DEEP_SOFT_TOP
    return usual_top and tally.low >= high * (1 - MAX_UNIT_VALUE)
