"""Drawn masks and photos, and the damage that they meet. All are seeded."""

import io

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from masklint.formats.npy import from_array
from masklint.formats.reading import read_raster
from masklint.measure.mask import Mask

COLOURS = np.array(
    [(0, 0, 0), (220, 30, 30), (30, 200, 60), (40, 60, 230), (250, 240, 40), (255, 255, 255)]
    + [(r, g, b) for r in (0, 128, 255) for g in (0, 128, 255) for b in (128, 64, 192)],
    np.uint8,
)


def blobs(*values, side=96, size=0.18, on=0):
    """A wobbly shape of each value, up to four. The lower left corner stays empty."""
    image, angles = Image.new("L", (side, side), on), np.linspace(0, 2 * np.pi, 60)
    places = [(0.3, 0.3), (0.68, 0.66), (0.7, 0.27), (0.45, 0.5)]
    for turn, (value, place) in enumerate(zip(values, places, strict=False)):
        radius = size * (1 + sum(0.1 * np.sin(k * (angles + turn + k)) for k in (2, 3, 5)))
        points = place + radius[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        ImageDraw.Draw(image).polygon((points * side).ravel().tolist(), fill=int(value))
    return np.array(image)


def cells(values, number, side=96):
    """A mosaic of `number` cells, which take the values in turn."""
    centres = np.random.default_rng(number).choice(side * side, number, replace=False)
    seeds = np.full(side * side, -1)
    seeds[centres] = np.arange(number)
    seeds = seeds.reshape(side, side)
    nearest = ndimage.distance_transform_edt(seeds < 0, return_indices=True)[1]
    return np.resize(np.array(values, np.uint8), number)[seeds[tuple(nearest)]]


def vessels(number, width, value=255, side=96):
    image, random = Image.new("L", (side, side)), np.random.default_rng(number)
    for _ in range(number):
        ImageDraw.Draw(image).line(random.uniform(0, side, 6).tolist(), value, width)
    return np.array(image)


def layers(values, thickness=2, side=96, length=None):
    """Wavy bands between a thick first and last one, as in a retina."""
    wave = (6 * np.sin(np.arange(side) / 15)).astype(int)
    bands = ((np.arange(side)[:, None] - 16 - wave) // thickness).clip(0, len(values) - 1)
    bands[:, length or side :] = 0
    return np.array(values, np.uint8)[bands]


def speckle(values, first=1, side=48):
    """Each pixel takes a value at random. The first is `first` times as likely as another."""
    choices = np.array([values[0]] * first + list(values[1:]), np.uint8)
    return np.random.default_rng(0).choice(choices, (side, side))


def patch(mask, value, rows, columns=None):
    """With a rectangle near the lower left corner."""
    mask = mask.copy()
    mask[-rows - 11 : -11, 7 : 7 + (columns or rows)] = value
    return mask


def dots(mask, values, number):
    """With single pixels here and there, which take the values in turn."""
    mask = mask.copy()
    places = np.random.default_rng(0).choice(mask.size, number, replace=False)
    mask.flat[places] = np.resize(values, number)
    return mask


def rims(mask, *values, width=1):
    """With outlines around the foreground, from the inside out."""
    for value in values:
        grown = ndimage.binary_dilation(mask > 0, iterations=width)
        mask = np.where(grown & (mask == 0), np.uint8(value), mask)
    return mask


def coloured(ids):
    return COLOURS[ids]


def photo(grain=5, contrast=1, detail=5, side=96, colour=False, seed=0):
    """Clouds, `detail` of them to a side, with sensor noise. A high contrast clips them."""
    random = np.random.default_rng(seed)
    coarse = random.normal(0, 40, (3, detail, detail)).astype(np.float32)
    planes = [Image.fromarray(plane).resize((side, side), Image.BICUBIC) for plane in coarse]
    pixels = np.dstack(planes) if colour else np.asarray(planes[0])
    pixels = 128 + contrast * pixels + random.normal(0, grain, pixels.shape)
    return pixels.clip(0, 255).astype(np.uint8)


def framed(pixels, share, ground=0):
    """A plain ground, of which the picture covers `share`, as in a scan."""
    side = round(len(pixels) * share**0.5)
    window = (slice((len(pixels) - side) // 2, (len(pixels) + side) // 2),) * 2
    page = np.full_like(pixels, ground)
    page[window] = pixels[window]
    return page


def jpeg_file(pixels, quality):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()


def jpeg(pixels, quality):
    """After a trip through JPEG, with nothing but the pixels to show it."""
    return np.array(Image.open(io.BytesIO(jpeg_file(pixels, quality))))


def resized(pixels, factor, method="bilinear"):
    size = round(pixels.shape[1] * factor), round(pixels.shape[0] * factor)
    return np.array(Image.fromarray(pixels).resize(size, Image.Resampling[method.upper()]))


def blurred(pixels, sigma):
    smooth = ndimage.gaussian_filter(pixels.astype(float), (sigma, sigma, 0)[: pixels.ndim])
    return smooth.round().astype(np.uint8)


def cropped(pixels):
    """Moved off JPEG's grid."""
    return pixels[3:, 3:]


def rough(pixels, sigma):
    noise = np.random.default_rng(0).normal(0, sigma, pixels.shape)
    return (pixels + noise).round().clip(0, 255).astype(np.uint8)


def mask_of(content):
    """An array, or a file's bytes, as a Mask."""
    is_file = isinstance(content, bytes)
    return Mask(read_raster(io.BytesIO(content)) if is_file else from_array(content))


def record_of(content):
    return mask_of(content).record()


def photo_of(mask, contrast=90, **options):
    """A photo that shows the mask's foreground."""
    background = photo(side=len(mask), contrast=0.6, **options)
    return (background + contrast * ((mask > 0) - 0.5)).clip(0, 255).astype(np.uint8)
