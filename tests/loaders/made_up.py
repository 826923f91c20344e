"""Loaders for tests, built from steps that each take and return an image and its mask."""

import random
from functools import cache

import numpy as np
from PIL import Image

from tests.drawing import photo, shapes, through_jpeg

SIDE = 96


@cache
def scene(seed, values=(1,)):
    """An image and its mask, with the shapes in a place of their own."""
    mask = np.rot90(shapes(seed, values, SIDE), seed)
    mask = np.roll(mask, np.random.default_rng(seed).integers(-8, 9, 2), (0, 1))
    image = photo(mask, seed) // 2 + (mask % 5 * 12)[..., None]
    return image, mask


class Loader:
    def __init__(self, *steps, values=(1,), length=16, scenes=scene):
        self.steps, self.values, self.length, self.scenes = steps, values, length, scenes

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        if index >= self.length:
            raise IndexError(index)
        item = self.scenes(index, self.values)
        for step in self.steps:
            item = step(*item)
        return item


def on_mask(change):
    return lambda image, mask: (image, change(mask))


def on_image(change):
    return lambda image, mask: (change(image), mask)


def jointly(draw):
    """`draw` returns a random move, which takes an array and whether that is the mask."""

    def step(image, mask):
        move = draw()
        return move(image, False), move(mask, True)

    return step


def separately(draw):
    return lambda image, mask: (draw()(image, False), draw()(mask, True))


def image_only(draw):
    return lambda image, mask: (draw()(image, False), mask)


def flip():
    axes = [axis for axis in (0, 1) if random.random() < 0.5]
    return lambda array, _: np.flip(array, axes)


def mirror():
    step = random.choice([1, -1])
    return lambda array, _: array[:, ::step]


def quarter_turn():
    turns = random.randrange(4)
    return lambda array, _: np.rot90(array, turns)


def mixup():
    share = random.random()
    return lambda array, _: share * array + (1 - share) * array[::-1]


def crop(share=0.75):
    top, left = random.random() * (1 - share), random.random() * (1 - share)

    def move(array, _):
        rows, columns = array.shape[:2]
        below = array[int(top * rows) :, int(left * columns) :]
        return below[: int(share * rows), : int(share * columns)]

    return move


def zoom():
    move = crop(random.uniform(0.5, 1))
    return lambda array, is_mask: resize(move(array, is_mask), array.shape[1::-1], is_mask)


def rotation(most=40, fill=0):
    angle = random.uniform(-most, most)

    def move(array, is_mask):
        method = Image.NEAREST if is_mask else Image.BILINEAR
        picture = Image.fromarray(np.ascontiguousarray(array))
        return np.array(picture.rotate(angle, method, fillcolor=fill if is_mask else 0))

    return move


def resize(array, size, nearest=False):
    picture = Image.fromarray(np.ascontiguousarray(array))
    return np.array(picture.resize(size, Image.NEAREST if nearest else Image.BILINEAR))


def resized(side, nearest):
    return lambda image, mask: (resize(image, (side, side)), resize(mask, (side, side), nearest))


def jitter(image, mask):
    gain, gamma = np.random.uniform(0.6, 1.3, 3), random.uniform(0.7, 1.4)
    noisy = 255 * (image / 255) ** gamma * gain + np.random.normal(0, 4, image.shape)
    return noisy.clip(0, 255).astype(np.uint8), mask


def padded(value):
    def step(image, mask):
        margins = [(0, random.randrange(30)), (0, random.randrange(1, 30))]
        wider = mask.astype(np.int64)
        return np.pad(image, [*margins, (0, 0)]), np.pad(wider, margins, constant_values=value)

    return step


def to_tensor(array):
    """What torchvision's ToTensor does."""
    return np.moveaxis(np.atleast_3d(array), -1, 0).astype(np.float32) / 255


def one_hot(classes, axis=0, dtype=np.float32):
    return on_mask(lambda mask: np.stack([mask == id_ for id_ in classes], axis).astype(dtype))


as_jpeg = on_mask(through_jpeg)
normalised = on_image(lambda image: (to_tensor(image) - 0.45) / 0.22)
mask_to_tensor = on_mask(to_tensor)
