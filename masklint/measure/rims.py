"""Rims of in-between ids, which smooth resizing leaves where every value is still a legal id."""

import numpy as np
from msgspec import Struct

from masklint.measure.runs import RunLengths

#: Sound masks have a rim on up to 6% of their edges, and resized ones on 20% or more.
_MIN_RIM_SHARE = 0.13
#: Rims are this much commoner than what real labels have as often: a class between two others
#: that is two pixels wide, or a single pixel further from its neighbours than ringing goes.
_MIN_LEAD = 2
#: Fewer rims than this arise by chance where three regions meet.
_MIN_RIMS = 24
#: A layer is unbroken, so hardly an edge steps over it.
_MIN_BROKEN_SHARE = 0.25
_MAX_LISTED_IDS = 32
_IGNORE = 255


class Rims(Struct, array_like=True, frozen=True, gc=False):
    #: The share of edges between distant ids that pass through a hairline of an id between them.
    share: float
    ids: tuple[int, ...]
    #: The hairlines step over ids, as no stack of real layers does.
    broken: bool


def find_rims(runs: RunLengths) -> Rims | None:
    """Return the rims of a mask of whole ids, or None if it has no more than a sound one."""
    # Neither the step to the next row nor one to the ignore value is an edge between classes.
    known = runs.values != _IGNORE
    steps = np.diff(runs.values.astype(np.int64)) * (known[1:] & known[:-1])
    steps[runs.starts[1:] % runs.width == 0] = 0
    between = np.zeros(len(known), bool)
    between[1:-1] = steps[:-1] * steps[1:] > 0
    hairline = between & (runs.lengths == 1)
    rims = np.count_nonzero(hairline[1:] & ~hairline[:-1])
    if rims < _MIN_RIMS:
        return None
    doubles = np.count_nonzero(between & (runs.lengths == 2))
    skips, at_hairline = np.abs(steps) > 1, hairline[1:] | hairline[:-1]
    specks = np.count_nonzero((~between & (runs.lengths == 1))[1:-1] & skips[1:] & skips[:-1])
    others = np.count_nonzero(skips & ~at_hairline) + np.count_nonzero(between & ~hairline)
    share = float(rims / (rims + others))
    if share < _MIN_RIM_SHARE or rims < _MIN_LEAD * max(doubles, specks):
        return None
    ids = np.unique(runs.values[hairline])[:_MAX_LISTED_IDS].astype(np.int64)
    broken = bool(skips[at_hairline].mean() > _MIN_BROKEN_SHARE)
    return Rims(round(share, 2), tuple(ids.tolist()), broken)
