"""Sets that lie just to either side of each of inference's limits."""

import numpy as np
import pytest

from masklint.formats.raster import Header, Raster
from masklint.measure.mask import Mask
from masklint.schemes.inferred import infer_scheme, palette_conflict
from tests.drawing import saved
from tests.measure.scenes import blobs, blurred, coloured, patch, record_of, resized


def scheme_of(masks, *words):
    return infer_scheme([record_of(mask) for mask in masks], frozenset(words))


def some_of(number, marked, plain, total):
    return [marked] * number + [plain] * (total - number)


def lines(*values):
    """A blob, and a short line of each value."""
    mask = blobs(255)
    for index, value in enumerate(values):
        mask[60 + 4 * index, 10:30] = value
    return mask


BINARY, GREYS, IDS, SMALL = blobs(255), blobs(85, 255), blobs(1, 10), blobs(255, side=64)
NOISY = blurred(BINARY, 1)

# The set, a value in it, and whether that is a class.
CANDIDATES = {
    "the next id, in one pixel": ([patch(IDS, 11, 1)], 11, True),
    "a later id, in one pixel": ([patch(IDS, 13, 1)], 13, False),
    "a clump within the range of the ids": ([patch(IDS, 50, 2)], 50, True),
    "a clump beyond the range of the ids": ([patch(IDS, 60, 2)], 60, False),
    "three touching pixels": ([patch(IDS, 50, 1, 3)], 50, False),
    "one pixel among instance ids": ([patch(blobs(40, 41), 200, 1)], 200, True),
    "a long line in one file": ([patch(SMALL, 128, 2, 50)], 128, True),
    "a short line in one file": ([patch(SMALL, 128, 2, 30)], 128, False),
    "a line in every file": ([patch(BINARY, 128, 1, 12)] * 3, 128, True),
    "a speck in every file": ([patch(BINARY, 128, 1, 6)] * 3, 128, False),
    "a line of nearly white": ([patch(BINARY, 243, 1, 12)] * 3, 243, False),
    "a line of light grey": ([patch(BINARY, 230, 1, 12)] * 3, 230, True),
    "one of three thin greys": ([lines(60, 128, 190)] * 3, 128, True),
    "one of five thin greys": ([lines(60, 90, 128, 160, 190)] * 3, 128, False),
    "a further grey in two files": (some_of(2, patch(GREYS, 170, 1, 12), GREYS, 6), 170, True),
    "a further grey in one file": (some_of(1, patch(GREYS, 170, 1, 12), GREYS, 6), 170, False),
    "a third grey in most files": (some_of(4, lines(128), BINARY, 5), 128, True),
    "a third grey in a few files": (some_of(2, lines(128), BINARY, 5), 128, False),
    "a 9x9 patch in one noisy file": (some_of(1, patch(NOISY, 128, 9), NOISY, 6), 128, True),
    "a 7x7 patch in one noisy file": (some_of(1, patch(NOISY, 128, 7), NOISY, 6), 128, False),
    "a fleck in 2 of 5 noisy files": (some_of(2, patch(NOISY, 128, 5, 6), NOISY, 5), 128, True),
    "a fleck in 2 of 9 noisy files": (some_of(2, patch(NOISY, 128, 5, 6), NOISY, 9), 128, False),
    "a noisy grey near a clean one": ([blobs(128, 255), blurred(blobs(148), 1)], 148, False),
    "a noisy grey far from a clean one": ([blobs(128, 255), blurred(blobs(160), 1)], 160, True),
}


@pytest.mark.parametrize("name", CANDIDATES)
def test_is_it_a_class(name):
    masks, value, expected = CANDIDATES[name]
    assert (value in scheme_of(masks).values) == expected


def objects(ids, dtype=np.uint8):
    """A bar of each id, on a background."""
    return np.array([0, *ids], dtype).repeat(6)[None].repeat(8, 0)


def numbered(*counts):
    return [objects(range(1, count + 1)) for count in counts]


def unnumbered(*counts, dtype=np.uint8):
    return [objects(range(2, 2 * count + 1, 2), dtype) for count in counts]


KINDS = {
    "30 ids in each file": (unnumbered(30, 30), "classes"),
    "60 ids in each file": (unnumbered(60, 60), "instances"),
    "about 30 ids, in 8 bits": (unnumbered(26, 30, 34), "classes"),
    "about 30 ids, in 16 bits": (unnumbered(26, 30, 34, dtype=np.uint16), "instances"),
    "about 15 ids, in 16 bits": (unnumbered(13, 15, 17, dtype=np.uint16), "classes"),
    "1 to n, with three n": (numbered(3, 5, 9), "instances"),
    "1 to n, with two n": (numbered(8, 8, 9, 9), "classes"),
    "1 to n, with small n": (numbered(3, 4, 5), "classes"),
    "1 to n, mostly with one n": (numbered(5, 7, 9, 9, 9), "classes"),
    "1 to n, in only some files": (numbered(3, 5, 9) + unnumbered(4, 6), "classes"),
    "enlarged four times": ([resized(BINARY, 4)], "binary"),
    "feathered": ([blurred(blobs(255, side=192), 3)], "soft"),
}


@pytest.mark.parametrize("name", KINDS)
def test_kind(name):
    masks, kind = KINDS[name]
    assert scheme_of(masks).kind == kind


@pytest.mark.parametrize(("soft_rows", "kind"), [(12, "binary"), (14, "soft")])
def test_a_set_named_as_mattes_needs_only_some_soft_edges(soft_rows, kind):
    mask = np.vstack([blurred(BINARY, 0.7)[:soft_rows], BINARY[soft_rows:]])
    assert scheme_of([mask], "alpha").kind == kind
    assert scheme_of([mask]).kind == "binary"


@pytest.mark.parametrize(("last_id", "ignore"), [(249, 255), (252, None)])
def test_255_means_ignore_unless_the_ids_run_up_to_it(last_id, ignore):
    assert scheme_of([objects([1, 2, last_id, 255])]).ignore == ignore


@pytest.mark.parametrize(
    ("stored", "picked"),
    [(0xFC0003, 0xFF0000), (0xF80000, 0xF80000), (0x7E0000, 0x800000), (0x7C0000, 0x7C0000)],
    ids=hex,
)
def test_a_jpegs_colour_is_restored_if_it_is_nearly_round(stored, picked):
    pixels = np.where(coloured(blobs(1)) > 0, list(stored.to_bytes(3)), 0).astype(np.uint8)
    record = Mask(Raster(Header("JPEG", (96, 96), 3, lossy=True), pixels)).record()
    assert infer_scheme([record]).values == (0, picked)


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        ((200, 0, 0), (206, 0, 0), False),
        ((200, 0, 0), (212, 0, 0), True),
        ((20, 20, 20), (21, 21, 21), True),
        ((40, 40, 40), (41, 41, 41), False),
    ],
    ids=["a drifted red", "another red", "another id saved as grey", "a drifted grey"],
)
def test_palette_conflict(one, other, conflict):
    files = [saved(blobs(1), palette=[0, 0, 0, *colour]) for colour in (one, other)]
    assert bool(palette_conflict([record_of(file) for file in files])) == conflict
