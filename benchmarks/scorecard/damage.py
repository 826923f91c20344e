"""What happens to masks on their way to a dataset."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

FILTERS = ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos")


class Damage(NamedTuple):
    filter: str | None = None
    factor: float = 1
    quality: int | None = None
    #: The JPEG was opened and saved as a PNG.
    resaved: bool = False

    def __str__(self):
        steps = [f"{self.filter} x{self.factor}"] if self.filter else []
        steps += [f"jpeg {self.quality}{' in png' * self.resaved}"] if self.quality else []
        return ", ".join(steps) or "clean"

    @property
    def is_noisy(self):
        return bool(self.quality) or self.filter not in (None, "nearest")

    def resize(self, pixels):
        if not self.filter:
            return pixels
        size = [round(length * self.factor) for length in pixels.shape[1::-1]]
        return np.array(Image.fromarray(pixels).resize(size, Image.Resampling[self.filter.upper()]))

    def save(self, pixels, path):
        """`path` has no extension yet."""
        image = Image.fromarray(self.resize(pixels))
        if self.quality and not self.resaved:
            return image.save(path.with_suffix(".jpg"), quality=self.quality)
        if self.quality:
            image.save(buffer := io.BytesIO(), "JPEG", quality=self.quality)
            image = Image.open(buffer)
        return image.save(path.with_suffix(".png"), compress_level=1)


def every_damage(random):
    """One of each sort, at random strengths."""

    def factor():
        return float(random.choice([0.5, 0.7, 0.85, 1.3, 1.5, 2]))

    def quality():
        return int(random.choice([50, 75, 90, 95]))

    return [
        Damage(),
        *(Damage(name, factor()) for name in FILTERS),
        Damage(quality=quality()),
        Damage(quality=quality(), resaved=True),
        Damage("bilinear", factor(), quality()),
    ]
