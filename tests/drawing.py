"""Masks and photos for tests, and short ways to ask what masklint made of them."""

import io
import itertools
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import masklint
from masklint.testing import write_files

PROJECT = Path(__file__).parents[1]
#: Matplotlib's viridis at 0, 1/6, 2/6 and so on, as RGBA.
VIRIDIS = np.array(
    [
        (68, 1, 84, 255),
        (68, 57, 130, 255),
        (48, 103, 141, 255),
        (32, 144, 140, 255),
        (53, 183, 120, 255),
        (144, 214, 67, 255),
        (253, 231, 36, 255),
    ],
    np.uint8,
)
_seeds = itertools.count(1000)


def shapes(seed=0, values=(255,), side=96):
    """A wobbly shape of each value, each in a place of its own."""
    random = np.random.default_rng(seed)
    image, angles = Image.new("L", (side, side)), np.linspace(0, 2 * np.pi, 60)
    places = [(0.3, 0.3), (0.68, 0.66), (0.7, 0.27), (0.27, 0.72), (0.5, 0.5)]
    for value, place in zip(values, itertools.cycle(places)):
        wobble = sum(0.1 * np.sin(k * angles + random.uniform(0, 6)) for k in (2, 3, 5))
        radius = random.uniform(0.16, 0.2) * (1 + wobble)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        points = place + random.uniform(-0.04, 0.04, 2) + radius[:, None] * circle
        ImageDraw.Draw(image).polygon((points * side).ravel().tolist(), fill=int(value))
    return np.array(image)


def cells(number, side=16):
    """A square grid of round objects, each with an id of its own."""
    across = int(np.ceil(np.sqrt(number)))
    rows, columns = np.mgrid[: across * side, : across * side]
    ids = rows // side * across + columns // side + 1
    inside = np.hypot(rows % side - side / 2, columns % side - side / 2) < 0.4 * side
    return (ids * (inside & (ids <= number))).astype(np.uint16)


def photo(mask=None, seed=None):
    """An image unlike any other, which shows the mask's shapes if one is given."""
    random = np.random.default_rng(next(_seeds) if seed is None else seed)
    mask = np.zeros((96, 96)) if mask is None else mask
    clouds = Image.fromarray(random.integers(40, 130, (5, 5, 3), np.uint8))
    pixels = (
        np.asarray(clouds.resize(mask.shape[::-1], Image.BICUBIC)) + 90.0 * (mask > 0)[..., None]
    )
    return (pixels + random.normal(0, 5, pixels.shape)).clip(0, 255).astype(np.uint8)


def saved(pixels, format="PNG", palette=None, **options):
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    if palette is not None:
        image.putpalette(palette)
    image.save(buffer, format, **options)
    return buffer.getvalue()


def through_jpeg(pixels, quality=85):
    return np.array(Image.open(io.BytesIO(saved(pixels, "JPEG", quality=quality))))


def resized(pixels, factor=1.5, method=Image.BILINEAR):
    size = round(pixels.shape[1] * factor), round(pixels.shape[0] * factor)
    return np.array(Image.fromarray(pixels).resize(size, method))


def rgb(pixels):
    return np.dstack([pixels] * 3)


def changed(pixels, where, value):
    pixels = pixels.copy()
    pixels[where] = value
    return pixels


def sound(number=3, values=(255,), prefix="", extension="png"):
    """Files for `images/0.jpg`, `masks/0.png` and so on."""
    files = {}
    for index in range(number):
        mask = shapes(index, values)
        files[f"{prefix}images/{index}.jpg"] = photo(mask)
        files[f"{prefix}masks/{index}.{extension}"] = mask
    return files


def masks_only(folder, *masks, extension="png"):
    return write_files(folder, {f"masks/{i}.{extension}": mask for i, mask in enumerate(masks)})


def load(path):
    return np.load(path) if path.suffix == ".npy" else np.array(Image.open(path))


def snapshot(folder):
    """The bytes of every file but masklint's own."""
    paths = (path for path in folder.rglob("*") if path.is_file() and ".masklint" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def faults(path, **options):
    """The sorted (rule, file name) of each finding."""
    findings = masklint.check(path, **options).findings
    return sorted((finding.rule, os.path.basename(finding.path)) for finding in findings)
