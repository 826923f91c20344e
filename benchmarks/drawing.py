"""Seeded datasets for the speed benchmark."""

import io
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

COLOURS = np.random.default_rng(0).integers(0, 256, (20, 3), np.uint8)


def blobs(random, size, values, largest=0.25, mode="L"):
    """A wobbly shape of each value."""
    image = Image.new(mode, size)
    angles = np.linspace(0, 2 * np.pi, 48)
    for value in values:
        centre = random.uniform(0.15, 0.85, 2) * size
        wobble = sum(0.1 * np.sin(k * angles + random.uniform(0, 6)) for k in (2, 3, 5))
        radius = random.uniform(0.3, 1) * largest * min(size) * (1 + wobble)
        points = centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radius[:, None]
        ImageDraw.Draw(image).polygon(points.ravel().tolist(), fill=int(value))
    return image


@cache
def _texture(size):
    return np.random.default_rng(1).normal(0, 8, (size[1] + 64, size[0] + 64, 3)).astype(np.int16)


def photo(random, mask):
    row, column = random.integers(0, 64, 2)
    texture = _texture(mask.size)[row : row + mask.height, column : column + mask.width]
    shapes = (np.asarray(mask).astype(np.int16) * 37 % 128)[..., None]
    return Image.fromarray(
        (texture + shapes + random.integers(30, 90, 3, np.int16)).clip(0, 255).astype(np.uint8)
    )


def _pair(kind, folder, index):
    random = np.random.default_rng(index)
    if kind == "classes":
        mask = blobs(random, (2048, 1024), random.integers(0, 19, 40))
    elif kind == "colours":
        mask = blobs(random, (512, 512), random.integers(1, 12, 8))
    elif kind == "instances":
        mask = blobs(random, (512, 512), range(1, random.integers(40, 90)), 0.04, "I")
    else:
        mask = blobs(random, (512, 512), [255] * random.integers(1, 4))
    photo(random, mask).save(folder / "images" / f"{index:05}.jpg", quality=80)
    if kind == "binary":
        mask.transform(mask.size, Image.Transform.AFFINE, (1, 0, 3, 0, 1, -2)).save(
            folder.parent / "predictions" / f"{index:05}.png"
        )
    elif kind == "colours":
        mask = Image.fromarray(COLOURS[np.asarray(mask)])
    elif kind == "instances":
        mask = Image.fromarray(np.asarray(mask).astype(np.uint16))
    mask.save(folder / "masks" / f"{index:05}.{'jpg' if kind == 'jpeg' else 'png'}")


def _volume(folder, shape, index):
    import nibabel

    z, y, x = np.ogrid[tuple(slice(-1, 1, length * 1j) for length in shape)]
    volume = np.zeros(shape, np.uint8)
    for value, centre in enumerate(np.random.default_rng(index).uniform(-0.5, 0.5, (3, 3)), 1):
        for depth in range(shape[0]):
            reach = 0.1 - (z[depth, 0, 0] - centre[0]) ** 2
            volume[depth][((y - centre[1]) ** 2 + (x - centre[2]) ** 2)[0] < reach] = value
    for name, voxels in (("masks", volume), ("images", volume * 40 + index % 100)):
        nibabel.save(nibabel.Nifti1Image(voxels.T, np.eye(4)), folder / name / f"{index}.nii.gz")


def _huge(folder, index):
    mask = blobs(np.random.default_rng(index), (16384, 16384), [255] * 30, 0.1)
    mask.save(folder / "masks" / f"{index}.png", compress_level=1)


@cache
def _small_files():
    files = []
    for index in range(200):
        random = np.random.default_rng(index)
        mask, buffers = blobs(random, (64, 64), [255]), (io.BytesIO(), io.BytesIO())
        photo(random, mask).save(buffers[0], "JPEG")
        mask.save(buffers[1], "PNG")
        files.append([buffer.getvalue() for buffer in buffers])
    return files


def _small(kind, folder, index):
    image, mask = _small_files()[index % 200]
    image += index.to_bytes(4)  # a different file, of the same size as many others
    paths = folder / "images" / f"{index:06}.jpg", folder / "masks" / f"{index:06}.png"
    if kind == "cases":
        (case := folder / f"case_{index:06}").mkdir()
        paths = case / "image.jpg", case / "mask.png"
    paths[0].write_bytes(image)
    paths[1].write_bytes(mask)


def dataset(scratch: Path, kind: str, number: int) -> Path:
    """Draws it unless an earlier run has."""
    folder = scratch / f"{kind}-{number}" / "data"
    if not (done := folder.parent / "done").exists():
        for name in ("data/images", "data/masks", "predictions"):
            (folder.parent / name).mkdir(parents=True, exist_ok=True)
        draw = {
            "volumes": partial(_volume, folder, (128, 256, 256)),
            "long-volume": partial(_volume, folder, (1000, 512, 512)),
            "huge": partial(_huge, folder),
            "flat": partial(_small, kind, folder),
            "cases": partial(_small, kind, folder),
        }.get(kind, partial(_pair, kind, folder))
        with ProcessPoolExecutor() as pool:
            list(pool.map(draw, range(number), chunksize=max(1, number // 50)))
        done.touch()
    return folder
