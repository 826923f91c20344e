"""Seeded label maps of every kind, each as class indices and the value that stores each class."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from benchmarks.drawing import blobs


class Kind(NamedTuple):
    #: (random, size, the file's number) to class indices.
    draw: Callable
    #: For a set: (random) to the stored value of each class.
    values: Callable
    #: All of its classes are broad and far apart in value, so no damage excuses a refusal.
    plain: bool = False
    #: Once smoothed, its classes cannot be told from blur. What is lost of them is counted apart.
    like_blur: bool = False


def _broad(classes):
    return lambda random, size, number: np.array(blobs(random, size, range(1, classes + 1), 0.3))


def _boxes(random, size, number):
    image = Image.new("L", size)
    for _ in range(2):
        corner = random.uniform(0.1, 0.5, 2) * size
        far = corner + random.uniform(0.2, 0.4, 2) * size
        ImageDraw.Draw(image).rectangle([*corner, *far], fill=1)
    return np.array(image)


def _with_lines(base, index):
    def draw(random, size, number):
        image = Image.fromarray(base(random, size, number))
        for _ in range(2):
            points = (random.uniform(0, 1, (3, 2)) * size).ravel().tolist()
            ImageDraw.Draw(image).line(points, fill=index, width=int(random.integers(1, 4)))
        return np.array(image)

    return draw


def _with_points(base, indices):
    def draw(random, size, number):
        labels, side = base(random, size, number), random.integers(1, 4)
        for index in random.choice(indices, random.integers(1, 6)):
            column, row = random.integers(2, np.subtract(size, 5))
            labels[row : row + side, column : column + side] = index
        return labels

    return draw


def _rare(random, size, number):
    """A small patch of one more class in the first file, on the object's edge or anywhere."""
    labels = _broad(1)(random, size, number)
    if number == 0:
        edge = (labels > 0) & ~ndimage.binary_erosion(labels)
        places = np.argwhere(edge if random.random() < 0.5 else labels == 0)
        (row, column), side = random.choice(places), random.integers(4, 9)
        labels[row : row + side, column : column + side] = 2
    return labels


def _rims(number_of_rims, widths):
    def draw(random, size, number):
        inside = _broad(1)(random, size, number) > 0
        depth, width = ndimage.distance_transform_edt(~inside), random.integers(*widths)
        rim = np.ceil(depth / width).astype(np.uint8)
        return np.where(inside, 1, np.where(rim <= number_of_rims, rim + 1, 0)).astype(np.uint8)

    return draw


def _cells(random, size, number):
    """Few objects in most files, and over 256 in the first."""
    step = max(3, min(size) // 20)
    labels = np.zeros(size[::-1], np.uint16)
    corners = [(y, x) for y in range(0, size[1] - step, step) for x in range(0, size[0], step)]
    chosen = random.permutation(corners)[: 400 if number == 0 else random.integers(5, 15)]
    for index, (row, column) in enumerate(chosen, 1):
        labels[row : row + step - 1, column : column + step - 1] = index
    return labels


def _fixed(*values, dtype=np.uint8):
    return lambda random: np.array(values, dtype)


def _third_grey(low=40, high=216):
    return lambda random: np.array([0, 255, random.integers(low, high)], np.uint8)


def _colours(number):
    bright = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 0, 0), (0, 128, 0), (128, 128, 0)]
    bright += [(201, 30, 130), (70, 130, 180), (250, 170, 30), (255, 255, 255)]
    return lambda random: np.uint8([(0, 0, 0), *random.permutation(bright)[:number]])


def _any_ids(random):
    return np.uint8([0, *random.choice([*range(1, 40), 64, 100, 128, 200, 254, 255], 4, False)])


KINDS = {
    "blobs": Kind(_broad(1), _fixed(0, 255), plain=True),
    "boxes": Kind(_boxes, _fixed(0, 255), plain=True),
    "grey classes": Kind(_broad(2), _fixed(0, 255, 128), plain=True),
    "colour classes": Kind(_broad(3), _colours(3), plain=True),
    "thin foreground": Kind(_with_lines(_broad(1), 1), _fixed(0, 255)),
    "thin class": Kind(_with_lines(_broad(1), 2), _third_grey()),
    "thin colour": Kind(_with_lines(_broad(1), 2), _colours(2)),
    "points": Kind(_with_points(_broad(1), [2]), _third_grey()),
    "rare class": Kind(_rare, _third_grey()),
    "rim": Kind(_rims(1, (4, 7)), _third_grey(90, 170)),
    "layers": Kind(_rims(3, (4, 7)), _fixed(0, 255, 192, 128, 64)),
    "hairline rim": Kind(_rims(1, (1, 4)), _third_grey(90, 170), like_blur=True),
    "hairline layers": Kind(_rims(3, (1, 3)), _fixed(0, 255, 192, 128, 64), like_blur=True),
    "small ids": Kind(_with_lines(_broad(2), 3), _fixed(0, 1, 2, 3)),
    "ids and ignore": Kind(_broad(3), _fixed(0, 1, 2, 255)),
    "lines and dots": Kind(_with_points(_with_lines(_broad(1), 2), [3, 4]), _any_ids),
    "lone id": Kind(_broad(1), lambda random: np.uint8([0, random.integers(2, 30)])),
    "over 256 ids": Kind(_cells, _fixed(*range(401), dtype=np.uint16)),
}


def graded(random, size, name):
    """A map whose in-between values are its meaning."""
    inside = np.array(blobs(random, size, [1], 0.3)) > 0
    rows, columns = np.indices(inside.shape)
    if name == "probabilities":
        return ndimage.gaussian_filter(inside.astype(np.float32), random.uniform(0.6, 3))
    if name == "confidence levels":
        return (inside * random.choice([0.25, 0.5, 0.75])).astype(np.float32)
    if name == "heatmap":
        column, row = random.uniform(0.3, 0.7, 2) * size
        spread = 2 * random.uniform(1.5, 6) ** 2
        peak = np.exp(-((rows - int(row)) ** 2 + (columns - int(column)) ** 2) / spread)
        return np.rint(255 * peak).astype(np.uint8)
    steps = (rows + columns) // random.integers(1, 12) * random.integers(1, 40)
    return ((1500 + steps + 900 * inside) * (columns > 4)).astype(np.uint16)


GRADED = ("probabilities", "confidence levels", "heatmap", "depth")


def volume(random, side):
    """An organ, a lesion of a few voxels, and a one-voxel landmark, as (z, y, x) indices."""
    shape = (max(12, side // 8), side, side)
    grid = np.ogrid[tuple(slice(-1, 1, length * 1j) for length in shape)]
    labels = (sum(axis**2 for axis in grid) < random.uniform(0.2, 0.4)).astype(np.uint8)
    row, column = random.integers(2, side - 6, 2)
    labels[-3:-1, row : row + 3, column : column + 3] = 2
    labels[1, column, row] = 3
    return labels
