"""Sound loaders give no finding, and each fault gives the one rule that names it."""

import itertools
import random
from collections import namedtuple

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import masklint
from tests.drawing import cells, photo, rgb
from tests.loaders.made_up import (
    SIDE,
    Loader,
    as_jpeg,
    crop,
    flip,
    image_only,
    jitter,
    jointly,
    mask_to_tensor,
    mirror,
    mixup,
    normalised,
    on_image,
    on_mask,
    one_hot,
    padded,
    quarter_turn,
    resize,
    resized,
    rotation,
    scene,
    separately,
    to_tensor,
    zoom,
)
from tests.measure.scenes import vessels

IDS, WHITE = (1, 2, 3), (255,)
Pair = namedtuple("Pair", "first second")


def batches(loader, size):
    items = list(loader)
    groups = (items[at : at + size] for at in range(0, len(items), size))
    return [tuple(map(np.stack, zip(*group, strict=True))) for group in groups]


def volume(image, mask):
    frames = [np.roll(mask, at, 0) * (1 < at < 10) for at in range(12)]
    return np.stack([photo(frame, at)[..., 0] for at, frame in enumerate(frames)]), np.stack(frames)


def with_extras(image, mask):
    return {
        "index": 3,
        "name": "a.png",
        "weight": 1 + ndimage.gaussian_filter(mask * 4.0, 2),
        "valid_mask": np.full(mask.shape, 255),
        "label": np.array([0, 1, 0]),
        "boxes": np.full((7, 4), 30.5),
        "seg": mask,
        "img": image,
    }


def noise(seed, values):
    random = np.random.default_rng(seed)
    return random.random((3, SIDE, SIDE)), scene(seed, values)[1]


def empty_unless(every):
    return lambda seed, values: scene(seed, values if seed % every == 5 else ())


def two_objects(seed, values):
    image, mask = scene(seed, (1, 2))
    return image, mask == random.choice([1, 2])


def mask_of(other):
    return lambda seed, values: (scene(seed, values)[0], scene(other(seed), values)[1])


def blurred(sigma):
    return on_mask(lambda mask: ndimage.gaussian_filter(mask.astype(np.float32), sigma))


def furry(mask):
    sharp, soft = (ndimage.gaussian_filter(mask * 1.0, sigma) for sigma in (0.5, 3))
    rows = np.flatnonzero(mask.any(axis=1))
    return np.where(np.arange(SIDE)[:, None] < rows[3], soft, sharp)


def thin_lines(seed, values):
    mask = vessels(seed + 2, 1, side=2 * SIDE)
    return photo(mask, seed), mask


def centre_crop(array):
    return resize(array[10:-10, 10:-10], (SIDE, SIDE), nearest=array.ndim == 2)


def disc(seed, values):
    rows, columns = np.indices((SIDE, SIDE))
    mask = (np.hypot(rows - 40 - seed, columns - 34) < 14).astype(np.uint8)
    texture = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=mask.shape), 2)
    return np.uint8(np.clip(100 + 150 * texture + 60 * mask, 0, 255)), mask


SOUND = {
    "plain": Loader(normalised),
    "bool": Loader(on_mask(lambda mask: mask > 0)),
    "0/255 through ToTensor": Loader(resized(64, True), normalised, mask_to_tensor, values=WHITE),
    "thresholded JPEG": Loader(
        as_jpeg, resized(64, False), on_mask(lambda m: m > 127), values=WHITE
    ),
    "flips and turns": Loader(jointly(flip), jointly(quarter_turn), jitter, values=IDS),
    "crops": Loader(jointly(lambda: crop(0.4)), jitter, normalised, values=IDS),
    "all at once": Loader(*map(jointly, (flip, rotation, zoom, crop)), jitter, normalised),
    "rotation filled with 255": Loader(jointly(lambda: rotation(180, 255)), values=IDS),
    "padded with 255": Loader(padded(255)),
    "padded with -100": Loader(padded(-100), on_mask(np.float32), values=IDS),
    "padded and mostly empty": Loader(padded(255), scenes=empty_unless(8)),
    "one-hot first": Loader(one_hot(range(3)), normalised, values=(1, 2)),
    "one-hot last": Loader(one_hot(range(4), -1, np.uint8), values=IDS),
    "one-hot of many": Loader(one_hot(range(21)), normalised, values=(3, 20)),
    "one-hot beside grey": Loader(one_hot(range(4)), on_image(lambda i: i[..., 0]), values=IDS),
    "multi-label": Loader(on_mask(lambda m: np.stack([m > 0, m > 1, m > 5])), values=IDS),
    "multi-label and mostly empty": Loader(one_hot(IDS), values=IDS, scenes=empty_unless(8)),
    "a plane per object": Loader(
        on_mask(lambda mask: mask == np.unique(mask)[1:, None, None]),
        values=IDS,
        scenes=empty_unless(6),
    ),
    "rare foreground": Loader(length=400, scenes=empty_unless(150)),
    "rare one-hot foreground": Loader(one_hot((0, 1)), length=400, scenes=empty_unless(150)),
    "both centre-cropped": Loader(on_image(centre_crop), on_mask(centre_crop)),
    "sparse ids": Loader(values=(45, 130)),
    "instances": [(photo(cells(number), 0), cells(number)) for number in (50, 55, 60)],
    "mattes": Loader(blurred(3)),
    "narrow mattes by name": Loader(blurred(1), lambda i, m: {"image": i, "alpha": m}),
    "mattes with fur on one side": Loader(on_mask(furry)),
    "blank images": Loader(on_image(np.zeros_like)),
    "four pixels a side": Loader(resized(4, True), normalised),
    "smoothed labels": Loader(on_mask(lambda mask: mask * 0.9 + 0.05)),
    "mixup": Loader(jointly(mixup)),
    "batches": batches(Loader(normalised, values=IDS), 5),
    "batches of three": batches(Loader(normalised, length=9), 3),
    "batches of one": batches(Loader(normalised, one_hot(range(2))), 1),
    "batches with channels last": batches(Loader(on_mask(np.atleast_3d)), 8),
    "unstacked batches": [list(Loader(length=4))] * 2,
    "dicts with extras": Loader(with_extras),
    "nested": Loader(lambda i, m: (i, {"boxes": np.ones((2, 4)), "masks": m[None]})),
    "mask first": Loader(lambda image, mask: (mask, image)),
    "matte first": Loader(blurred(3), lambda image, mask: Pair(mask, image)),
    "two images": Loader(lambda image, mask: (image, image[..., ::-1], mask, "name", 7)),
    "weights before the mask": Loader(lambda image, mask: (image, mask * 2.5 + 0.5, mask)),
    "PIL": Loader(lambda *item: tuple(map(Image.fromarray, item)), values=WHITE),
    "volumes": Loader(volume, length=3, values=IDS),
    "volumes with channels": Loader(volume, one_hot(range(3)), on_image(lambda i: i[None])),
    "a time series": Loader(on_image(lambda image: np.stack([to_tensor(image)] * 6))),
    "one item": Loader(jointly(flip), length=1),
    "one empty item": Loader(values=(), length=1),
    "small masks": Loader(resized(8, True), values=IDS),
    "images of noise": Loader(scenes=noise),
    "another object each time": Loader(scenes=two_objects),
}

FAULTY = {
    "smooth-resize": {
        "founding": Loader(as_jpeg, resized(64, False), normalised, mask_to_tensor, values=WHITE),
        "enlarged": Loader(as_jpeg, resized(256, False), mask_to_tensor, values=WHITE, length=4),
        "by a little": Loader(as_jpeg, resized(100, False), mask_to_tensor, values=WHITE),
        "one item": Loader(resized(64, False), mask_to_tensor, values=WHITE, length=1),
        "thin lines": Loader(resized(128, False), mask_to_tensor, scenes=thin_lines, length=4),
        "float ids": Loader(on_mask(np.float32), resized(128, False), values=IDS),
        "in batches": batches(
            Loader(resized(64, False), normalised, mask_to_tensor, values=WHITE), 4
        ),
    },
    "blended-ids": {"whole ids": Loader(resized(144, False), values=(4, 1, 2, 3))},
    "jpeg-artefacts": {"unresized": Loader(as_jpeg, mask_to_tensor, values=WHITE)},
    "shrunk-labels": {
        "0/1": Loader(mask_to_tensor),
        "ids": Loader(mask_to_tensor, values=IDS),
        "ids and ignore": Loader(padded(255), mask_to_tensor, values=IDS),
        "then resized": Loader(on_mask(lambda mask: np.float32(mask / 255)), resized(64, False)),
        "twice": Loader(on_mask(lambda mask: mask / 255 / 255)),
    },
    "erased-foreground": {
        "cast": Loader(mask_to_tensor, on_mask(np.int64)),
        "one-hot first": Loader(mask_to_tensor, on_mask(lambda m: np.int64(m[0])), one_hot((0, 1))),
        "one-hot last": Loader(on_mask(lambda mask: mask // 255), one_hot(range(3), -1)),
        "threshold": Loader(on_mask(lambda mask: mask > 127), length=3),
    },
    "unscaled-labels": {
        "0/255": Loader(on_mask(np.int64), values=WHITE),
        "as floats": Loader(on_mask(np.float32), values=WHITE),
        "greys": Loader(values=(128, 255)),
        "colours": Loader(one_hot(IDS, -1, np.uint8), on_mask(lambda m: m * 200), values=IDS),
    },
    "fractional-ids": {"greys through ToTensor": Loader(mask_to_tensor, values=(128, 255))},
    "normalised-mask": {
        "by a half": Loader(on_mask(lambda mask: (mask - 0.5) / 0.5)),
        "as ImageNet": Loader(on_mask(lambda m: (rgb(m) - (0.485, 0.456, 0.406)) / 0.22)),
    },
    "non-finite": {"by its max": Loader(on_mask(lambda m: m / m.max()), scenes=empty_unless(6))},
    "channel-count": {"RGB": Loader(on_mask(rgb), mask_to_tensor, values=WHITE)},
    "not-a-mask": {"the image twice": Loader(lambda image, _: (image, image[..., 0]))},
    "size-mismatch": {
        "image resized": Loader(on_image(lambda image: resize(image, (64, 64))), normalised),
        "swapped": Loader(lambda i, m: (resize(i, (64, 48)), resize(m, (48, 64), True))),
        "in batches": batches(Loader(on_mask(lambda mask: mask[::2, ::2]), normalised), 4),
        "volumes": Loader(volume, lambda image, mask: (image[None], mask[None, :6]), length=2),
    },
    "separate-transforms": {
        "flips": Loader(separately(mirror), jitter),
        "turns": Loader(separately(quarter_turn), values=IDS),
        "crops": Loader(separately(crop), normalised),
        "rotations": Loader(separately(rotation)),
        "image only": Loader(image_only(mirror), one_hot(range(2))),
        "one item": Loader(separately(flip), length=1),
    },
    "misaligned-mask": {
        "upside down": Loader(on_mask(np.flipud)),
        "one-hot": Loader(on_mask(np.fliplr), one_hot(range(4)), normalised, values=IDS),
        "image centre-cropped": Loader(on_image(centre_crop)),
        "mask centre-cropped": Loader(on_mask(centre_crop)),
        "shifted": Loader(lambda image, mask: (image[:80, :80], mask[12:92, 12:92])),
    },
    "wrong-pairing": {
        "off by one": Loader(scenes=mask_of(lambda seed: seed + 1), length=500),
        "shuffled": Loader(scenes=mask_of(lambda seed: (seed * 7 + 3) % 16)),
        "swapped": Loader(scenes=mask_of(lambda seed: 1 - seed), length=2),
    },
    "unrelated-masks": {
        "from elsewhere": Loader(scenes=mask_of(lambda seed: 3 * seed + 1001), length=32),
    },
    "no-items": {"a list": [], "a generator": iter(())},
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_loader_gives_no_finding(name):
    result = masklint.check_loader(SOUND[name])
    assert [(f.rule, f.message) for f in result.findings] == []
    assert result.sets[0].masks


@pytest.mark.parametrize(("rule", "name"), [(r, name) for r in FAULTY for name in FAULTY[r]])
def test_a_fault_gives_its_rule(rule, name):
    assert {f.rule for f in masklint.check_loader(FAULTY[rule][name]).findings} == {rule}


def rules(loader, **options):
    return {finding.rule for finding in masklint.check_loader(loader, **options).findings}


def test_what_is_declared_decides():
    assert rules(Loader(values=IDS), classes=range(3)) == {"unknown-class"}
    assert rules(Loader(values=IDS), classes=range(4)) == set()
    assert rules(Loader(padded(255), values=IDS), classes="0-3", ignore_value=255) == set()
    assert rules(Loader(one_hot(range(4)), values=IDS), classes=range(4)) == set()
    assert rules(Loader(values=WHITE), classes=[0, 255]) == set()
    assert rules(Loader(values=WHITE), classes=[0, 1]) == {"unscaled-labels"}
    assert rules(Loader(values=WHITE), classes=[0, 1], ignore_value=255) == {"unscaled-labels"}
    assert rules(FAULTY["smooth-resize"]["founding"], kind="soft") == set()
    assert rules(SOUND["mattes"], kind="binary") == {"smooth-resize"}
    assert rules(Loader(scenes=empty_unless(6)), select="empty-mask") == {"empty-mask"}


def test_a_declared_class_that_no_mask_holds_is_a_warning():
    cast = (mask_to_tensor, on_mask(lambda mask: np.int64(mask[0])))
    for steps in (cast, (*cast, one_hot(range(3)))):
        (found,) = masklint.check_loader(Loader(*steps, values=(128, 255)), classes="0-2").findings
        assert (found.rule, found.severity) == ("unused-class", "warning")
        assert found.details["classes"] == [2] and ".long()" in found.message
    assert rules(Loader(*cast), classes="0-2") == {"erased-foreground"}


def test_masks_drawn_too_wide_are_not_taken_for_a_crop():
    def central(seed, _):
        distance = np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2))
        radius = 20 + seed / 4
        return photo(np.uint8(distance < radius), seed), distance < radius + 5

    assert "misaligned-mask" not in rules(Loader(scenes=central))


def test_erased_foreground_tells_of_the_cast():
    (found,) = masklint.check_loader(FAULTY["erased-foreground"]["cast"]).findings
    assert ".long()" in found.message


def test_a_move_is_named_only_if_no_other_fits():
    def moves(loader):
        return {finding.details["cause"] for finding in masklint.check_loader(loader).findings}

    assert moves(Loader(separately(crop), scenes=disc)) == {"moved"}
    assert moves(Loader(separately(mirror))) - {"moved"} == {"flipped"}


def test_a_stream_that_repeats_its_items_and_flips_them_apart():
    def stream():
        items = Loader(separately(mirror))
        while True:
            yield items[random.randrange(len(items))]

    assert rules(stream) == {"separate-transforms"}


def test_an_endless_stream_is_sampled():
    stream = (scene(seed) for seed in itertools.count())
    result = masklint.check_loader(stream, samples=5)
    assert (result.ok, result.sets[0].masks) == (True, 5)
    assert rules(itertools.repeat(scene(0, ()))) == {"erased-foreground"}


def test_a_notebooks_random_state_is_kept():
    before = random.getstate(), np.random.get_state()[1].tolist()
    masklint.check_loader(Loader(jointly(flip), jitter, length=2))
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
