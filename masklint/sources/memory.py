"""Samples that are arrays in memory: one mask, or what a loader yields."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from masklint.formats.npy import MAX_CHANNELS, from_known_axes
from masklint.formats.raster import Array, Raster
from masklint.measure.distances import SMALL_ID_LIMIT
from masklint.model.layout import SetLayout
from masklint.sources.axes import Axes


class Member(NamedTuple):
    """A sample's place in its source."""

    item: int
    #: Its place within that item, if the item is a batch.
    part: int | None = None

    @property
    def key(self) -> str:
        return f"item {self.item}" + ("" if self.part is None else f"[{self.part}]")


class ArraySample(NamedTuple):
    mask: Raster
    image: Raster | None = None

    @property
    def has_foreground(self) -> bool:
        pixels = self.mask.pixels
        # An empty one-hot mask is 1 all over its first plane, the background's.
        if self.mask.header.channels > 1 and (pixels[..., 0] == 1).all():
            pixels = pixels[..., 1:]
        return bool(pixels.any())


@dataclass
class MemorySource:
    """One set. Rules know its samples by keys such as "item 3", as they know files by paths."""

    name: str
    samples: dict[Member, ArraySample] = field(default_factory=dict)
    #: The words of its names, which may say that it holds mattes or instances.
    words: frozenset[str] = frozenset()

    def layout(self) -> SetLayout:
        pairs: dict[str, tuple[str, ...]] = {
            member.key: (f"the image of {member.key}",) if sample.image else ()
            for member, sample in self.samples.items()
        }
        return SetLayout(self.name, self.name, self.name, [], pairs, self.words)


def to_array(value: Any) -> Array:
    """Return a tensor of any framework, a PIL image or an array as a numpy array."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        if "bfloat16" in str(value.dtype):  # which numpy lacks
            value = value.float()
        return np.asarray(value.numpy())
    return np.asarray(value)


def to_rasters(array: Array, axes: Axes) -> list[Raster]:
    """Return a raster for each sample of the array."""
    if array.dtype == np.float16:  # its sums overflow
        array = array.astype(np.float32)
    pictorial = axes.channels_last and array.dtype == np.uint8
    return [
        from_known_axes(pixels, "picture" if pictorial and _is_visible(pixels) else "tensor")
        for pixels in axes.samples(array)
    ]


def _is_visible(pixels: Array) -> bool:
    """Whether the channels are colours and alpha. Those too dark to see are one-hot planes."""
    return pixels.shape[-1] <= MAX_CHANNELS and bool(pixels.max() >= SMALL_ID_LIMIT)
