"""Which axes of an array in memory are its batch, its channels and its space.

An array does not say, but an image and its mask share their space. Each way to read a shape has a
cost, and the cheapest pair wins.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from masklint.formats.npy import MAX_CHANNELS
from masklint.formats.raster import Array

Shape = tuple[int, ...]

_VOLUME = 1
#: So that (D, H, W) beside (D, H, W) is one volume, and beside (3, H, W) a one-hot mask.
_MANY_CHANNELS = 1
_BATCH = 1.5
#: Volumes seldom have channels last, and batches often do.
_VOLUME_WITH_CHANNELS_LAST = 1
#: Readings that could explain away sizes that do differ cost as much as that does.
_SIZES_DIFFER = _BATCH_OF_ONE = _STACKED_CHANNELS = 3
_SHORT_SIDE = 6
#: A batch of clips has two axes before each frame.
_MAX_BATCH_AXES = 2


class Axes(NamedTuple):
    """One way to read a shape."""

    batch: Shape
    space: Shape
    channels_last: bool
    cost: float = 0

    def samples(self, array: Array) -> Array:
        """Return the array as (samples, *space, channels)."""
        number = int(np.prod(self.batch))
        if self.channels_last:
            return array.reshape(number, *self.space, -1)
        return np.moveaxis(array.reshape(number, -1, *self.space), 1, -1)


@cache
def pair_axes(image: Shape, mask: Shape, batched: bool) -> tuple[Axes, Axes]:
    """Return the axes of an image and of its mask. `batched` says that the first is a batch."""

    def cost(pair: tuple[Axes, Axes]) -> float:
        one, other = pair
        shared = _VOLUME * (len(one.space) > 2) + _batch_cost(one.batch, batched)
        return one.cost + other.cost + shared + _SIZES_DIFFER * (one.space != other.space)

    pairs = product(_readings(image), _readings(mask))
    alike = [(a, b) for a, b in pairs if a.batch == b.batch and len(a.space) == len(b.space)]
    return min(alike, key=cost)


def lone_axes(mask: Array) -> Axes:
    """Return the axes of a mask that has no image to be compared with."""
    shape = mask.shape
    first, last = Axes((), shape[1:], False), Axes((), shape[:-1], True)
    if mask.ndim > 2:
        for axes, length in ((last, shape[-1]), (first, shape[0])):
            if length <= MAX_CHANNELS:
                return axes
        for axes, axis in ((first, 0), (last, -1)):
            if _is_one_hot(mask, axis):
                return axes
    return Axes((), shape, False)


def _is_one_hot(mask: Array, axis: int) -> bool:
    return bool(mask.max() == 1 and np.allclose(mask.sum(axis), 1))


def _batch_cost(batch: Shape, batched: bool) -> float:
    if batched and not batch:
        return np.inf
    return sum(_BATCH if length > 1 else _BATCH_OF_ONE for length in batch[batched:])


def _readings(shape: Shape) -> Iterator[Axes]:
    for lead, sides, last in product(range(_MAX_BATCH_AXES + 1), (2, 3), (False, True)):
        rest = shape[lead:]
        if len(rest) < sides + last:
            continue
        space, channels = (rest[:sides], rest[sides:]) if last else (rest[-sides:], rest[:-sides])
        cost = _SHORT_SIDE * sum(side <= MAX_CHANNELS for side in space)
        cost += _MANY_CHANNELS * any(length > MAX_CHANNELS for length in channels)
        cost += _STACKED_CHANNELS * max(0, len(channels) - 1)
        cost += _VOLUME_WITH_CHANNELS_LAST * (last and sides > 2)
        yield Axes(shape[:lead], space, last, cost)
