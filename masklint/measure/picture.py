"""An image reduced to the little that the deep checks look at."""

from functools import cached_property
from typing import BinaryIO

import numpy as np
from PIL import Image

from masklint.formats.raster import Array, Header
from masklint.formats.reading import read_raster

#: Images are compared at this size: enough to see outlines, and cheap.
SIDE = 192
#: A deep image is stretched between these percentiles, so that hot pixels do not darken it.
_STRETCH_PERCENTILES = (0.5, 99.8)
#: The percentiles are taken from about this many pixels a side.
_SAMPLE_SIDE = 128


class Picture:
    """A decoded image, as a rule's `measure_image` and `measure_pair` see it."""

    def __init__(self, file: BinaryIO, max_pixels: int) -> None:
        raster = read_raster(file, max_pixels, at_least=SIDE)
        self.header: Header = raster.header
        pixels = raster.pixels
        if raster.palette is not None:
            pixels = raster.palette.take(pixels, axis=0, mode="clip")
        #: Perhaps smaller than the header says: JPEG is decoded at reduced size.
        self.pixels = pixels

    @cached_property
    def small(self) -> Array:
        """(SIDE, SIDE, channels) uint8, whatever the aspect ratio. A volume gives its middle."""
        frame = self.pixels[len(self.pixels) // 2] if self.header.frames > 1 else self.pixels
        image = Image.fromarray(to_bytes(frame))
        small = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=1))
        return small.reshape(SIDE, SIDE, -1)


def to_bytes(frame: Array) -> Array:
    """Return a 2-D image as (rows, columns[, 3]) uint8, stretched if it is deeper."""
    if frame.ndim == 3:
        frame = frame[..., :3] if frame.shape[2] >= 3 else frame[..., 0]
    if frame.dtype == np.uint8:
        return frame
    step = max(1, max(frame.shape[:2]) // _SAMPLE_SIDE)
    sample = frame[::step, ::step].astype(np.float64)
    finite = sample[np.isfinite(sample)]
    low, high = np.percentile(finite, _STRETCH_PERCENTILES) if finite.size else (0, 1)
    with np.errstate(all="ignore"):
        scaled = (frame.astype(np.float32) - np.float32(low)) * np.float32(255 / (high - low or 1))
    return np.nan_to_num(scaled, copy=False).clip(0, 255).astype(np.uint8)
