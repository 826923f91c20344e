"""A drawn case on each side of every rule's thresholds, less than a factor of two away."""

import os

import nibabel
import numpy as np
import pytest

import masklint
from masklint.rules.partners import lonely_files
from masklint.testing import draw, write_files
from tests.drawing import changed, photo, saved, shapes


def cases(names, table):
    return pytest.mark.parametrize(names, table.values(), ids=list(table))


@pytest.fixture
def check(data):
    """One rule's findings on masks/0.png, masks/1.png and so on."""

    def findings(rule, masks, files=(), **options):
        write_files(data, {f"masks/{n}.png": mask for n, mask in enumerate(masks)} | dict(files))
        return masklint.check(data, select=rule, cache=False, **options).findings

    return findings


def reported(findings):
    return [os.path.basename(finding.path) for finding in findings]


def boxes(*places, side=120):
    """A mask with a box at each (top, left, height, width)."""
    mask = np.zeros((side, side), np.uint8)
    for top, left, height, width in places:
        mask[top : top + height, left : left + width] = 255
    return mask


def square(width):
    return boxes((10, 10, width, width))


def horizon(percent):
    return boxes((0, 0, percent, 100), side=100)


def dotted(mask, dots, value=255, size=(1, 1)):
    """With islands along the bottom."""
    mask = mask.copy()
    for dot in range(dots):
        top, left = len(mask) - 6, 2 + 6 * dot
        mask[top : top + size[0], left : left + size[1]] = value
    return mask


@cases(
    ("masks", "faulty"),
    {
        "too few to compare": ([square(2)] + [square(30)] * 5, False),
        "enough to compare": ([square(2)] + [square(30)] * 9, True),
        "a third of the usual": ([square(16)] + [square(30)] * 9, False),
        "a seventh of the usual": ([square(11)] + [square(30)] * 9, True),
        "an eighth, where areas vary": ([square(7)] + [square(20), square(40)] * 6, False),
        "a fortieth, where areas vary": ([square(3)] + [square(20), square(40)] * 6, True),
    },
)
def test_area_outlier(check, masks, faulty):
    assert reported(check("area-outlier", masks)) == ["0.png"] * faulty


def test_an_empty_masks_values_are_named(check):
    (named,) = check("empty-mask", [draw(".#"), draw(".12#")], ignore_value=255)
    assert "every pixel is 0 or 255" in named.message


def test_an_empty_masks_noise_is_not_named(check):
    faint = saved(changed(changed(square(0), (3, 3), 2), (43, 43), 3), "JPEG", quality=100)
    files = {"masks/a.jpg": faint, "masks/b.jpg": square(30), "masks/c.jpg": square(40)}
    (finding,) = check("empty-mask", [], files)
    assert finding.message == "every pixel is background"


@pytest.mark.parametrize(("classes", "too_deep"), [(200, False), (400, True)])
def test_ids_that_need_16_bits(check, classes, too_deep):
    ids = np.arange(classes, dtype=np.uint16).reshape(20, -1).repeat(4, 0).repeat(4, 1)
    findings = check("framework-mismatch", [ids], profile="mmseg", classes=range(classes))
    assert bool(findings) == too_deep


@cases(
    ("others", "faulty"),
    {
        "large is not nearly full": ([70] * 9, True),
        "one nearly full mask": ([95] + [30] * 8, True),
        "two nearly full masks": ([95] * 2 + [30] * 7, False),
        "2 in 100": ([95] * 2 + [30] * 97, True),
        "5 in 100": ([95] * 5 + [30] * 94, False),
    },
)
def test_full_mask(check, others, faulty):
    assert reported(check("full-mask", map(horizon, [100, *others]))) == ["0.png"] * faulty


@cases(
    ("cell", "error", "differs"),
    {
        "rounded spacing": ((0, 0), 0.0007, []),
        "another spacing": ((0, 0), 0.0015, ["spacing"]),
        "a rounded direction": ((0, 1), 0.0007, []),
        "another direction": ((0, 1), 0.0015, ["direction"]),
        "a rounded origin": ((0, 3), 0.035, []),
        "another origin": ((0, 3), 0.07, ["origin"]),
    },
)
def test_geometry_mismatch(check, cell, error, differs):
    def volume(affine):
        return nibabel.Nifti1Image(np.dstack([draw("... .1. ...")] * 5), affine).to_bytes()

    moved = np.eye(4) + changed(np.zeros((4, 4)), cell, error)
    files = {"images/a.nii": volume(np.eye(4)), "masks/a.nii": volume(moved)}
    findings = check("geometry-mismatch", [], files)
    assert [what for finding in findings for what in finding.details["differs"]] == differs


@cases(
    ("areas", "faulty"),
    {
        "too few to compare": ([80] + [20] * 3, False),
        "enough to compare": ([80] + [20] * 5, True),
        "near the usual either way up": ([57] + [43] * 9, False),
        "far from the usual": ([65] + [35] * 9, True),
        "still odd if inverted": ([62] + [20] * 9, False),
        "ordinary if inverted": ([70] + [20] * 9, True),
        "two masks halfway": ([80] + [50] * 2 + [20] * 17, True),
        "three masks halfway": ([80] + [56] * 3 + [20] * 16, False),
        "6 in 100 halfway": ([80] + [50] * 6 + [20] * 93, True),
        "12 in 100 halfway": ([80] + [50] * 12 + [20] * 87, False),
        "halfway, but near the usual": ([64] + [50] * 3 + [41] * 16, True),
        "halfway, and far from the usual": ([65] + [50] * 3 + [35] * 16, False),
        "large, but not halfway": ([80] + [42] * 3 + [20] * 16, True),
    },
)
def test_inverted_mask(check, areas, faulty):
    assert reported(check("inverted-mask", map(horizon, areas))) == ["0.png"] * faulty


@pytest.mark.parametrize(("extras", "findings"), [(4, 4), (6, 0)])
def test_multiple_masks(check, extras, findings):
    files = {f"images/{n}.jpg": photo(seed=n) for n in range(10)}
    files |= {f"masks/{n}_mask.png": shapes(n) for n in range(10)}
    files |= {f"masks/{n}_mask_1.png": shapes(n + 10) for n in range(extras)}
    assert len(check("multiple-masks", [], files)) == findings


@cases(
    ("side", "pixels", "cause"),
    {
        "a few in a tiny mask": (28, 24, "stray-pixels"),
        "many in a tiny mask": (28, 48, "unknown"),
        "a small share": (96, 130, "stray-pixels"),
        "a large share": (96, 270, "unknown"),
    },
)
def test_non_binary(check, side, pixels, cause):
    clean = boxes((2, 2, 8, 8), side=side)
    dirty = clean.copy()
    dirty[12::2, 1::2].flat[:pixels] = 77
    (finding,) = check("non-binary", [dirty, clean, clean], kind="binary")
    assert finding.details["cause"] == cause


STAMP = (112, 3, 4, 4)
#: The middle of each 10-pixel cell near the edge, but for the stamp's.
CELLS = [
    (row + 4, column + 4)
    for row in range(0, 120, 10)
    for column in range(0, 120, 10)
    if not (30 <= row < 90 and 30 <= column < 90) and (row, column) != (110, 0)
]


def stamped(marks, total=12, moves=10):
    """Masks whose main object moves. The first have these lists of marks."""
    marks = [*marks, *[[]] * (total - len(marks))]
    return [boxes((50, 40 + moves * (n % 2), 30, 30), *marks[n]) for n in range(total)]


def scattered(stamps, cells):
    """24 masks, which between them have two small objects in each of these cells."""
    places = [(*cell, 2, 2) for cell in cells] * 2
    return stamped([places[n::24] + [STAMP] * (n < stamps) for n in range(24)], 24)


def crowded(objects):
    """Every mask has the stamp, and this many larger objects in changing places."""
    places = [(row - 2, column - 2, 5, 5) for row, column in CELLS] * 2
    return stamped([[STAMP, *places[n * objects : (n + 1) * objects]] for n in range(12)])


def wobbling(total, repeats):
    """Every mask has a mark in one cell, and the very same box recurs this often."""
    places = [(110 + t, left, h, 3) for t in range(5) for left in range(5) for h in (2, 3)]
    return stamped([[places[n // repeats]] for n in range(total)], total)


@cases(
    ("masks", "recurs"),
    {
        "near the edge": (stamped([[(20, 60, 4, 4)]] * 12), True),
        "towards the middle": (stamped([[(36, 60, 4, 4)]] * 12), False),
        "a logo": (stamped([[(100, 3, 14, 14)]] * 12), True),
        "a second object": (stamped([[(96, 3, 20, 20)]] * 12), False),
        "beside some larger objects": (crowded(8), True),
        "the least of many objects": (crowded(16), False),
        "two places side by side": (stamped([[(112, 1, 3, 3)]] * 3 + [[(112, 6, 3, 3)]] * 3), True),
        "two places apart": (stamped([[STAMP]] * 3 + [[(112, 13, 4, 4)]] * 3), False),
        "4 of 12": (stamped([[STAMP]] * 4), False),
        "6 of 12": (stamped([[STAMP]] * 6), True),
        "7 of 60": (stamped([[STAMP]] * 7, 60), False),
        "12 of 60": (stamped([[STAMP]] * 12, 60), True),
        "little above the scatter": (scattered(6, CELLS[::2]), False),
        "far above the scatter": (scattered(12, CELLS), True),
        "the same box twice": (wobbling(6, 2), False),
        "the same box three times": (wobbling(6, 3), True),
        "the same box 4 times in 200": (wobbling(200, 4), False),
        "the same box 8 times in 200": (wobbling(200, 8), True),
        "the main object wobbles": (stamped([[STAMP]] * 12, moves=3), False),
        "the main object moves": (stamped([[STAMP]] * 12, moves=6), True),
    },
)
def test_recurring_mark(check, masks, recurs):
    assert bool(check("recurring-mark", masks)) == recurs


@pytest.mark.parametrize(("second", "columns"), [(33, "3-36"), (63, "3-6,")])
def test_a_recurring_marks_box_takes_in_only_its_neighbours(check, second, columns):
    (finding,) = check("recurring-mark", stamped([[STAMP, (112, second, 4, 4)]] * 12))
    assert f"columns {columns}" in finding.message


@cases(
    ("mask", "image", "cause"),
    {
        "3 pixels": ((93, 96), (96, 96), "off-by-few"),
        "6 pixels": ((90, 96), (96, 96), "different"),
        "3 pixels of 40": ((37, 37), (40, 40), "off-by-few"),
        "3 pixels of 20": ((17, 17), (20, 20), "scaled"),
        "a side rounded down": ((25, 50), (103, 200), "scaled"),
        "another aspect ratio": ((25, 50), (106, 200), "different"),
    },
)
def test_size_mismatch(check, mask, image, cause):
    files = {"images/0.jpg": photo(np.zeros(image), seed=0)}
    (finding,) = check("size-mismatch", [square(5)[: mask[0], : mask[1]]], files)
    assert finding.details["cause"] == cause


@cases(
    ("first", "specks_in_others", "faulty"),
    {
        "islands of 8 pixels": (dotted(square(30), 6, size=(2, 4)), [0] * 9, True),
        "islands of 12 pixels": (dotted(square(30), 6, size=(3, 4)), [0] * 9, False),
        "three": (dotted(square(30), 3), [0] * 9, False),
        "five": (dotted(square(30), 5), [0] * 9, True),
        "nine, where two are usual": (dotted(square(30), 9), [2] * 9, False),
        "fifteen, where two are usual": (dotted(square(30), 15), [2] * 9, True),
        "a fifth of the set has some": (dotted(square(30), 6), [3] + [0] * 8, True),
        "two fifths of the set have some": (dotted(square(30), 6), [3] * 3 + [0] * 6, False),
    },
)
def test_specks(check, first, specks_in_others, faulty):
    others = [dotted(square(30), specks) for specks in specks_in_others]
    assert reported(check("specks", [first, *others])) == ["0.png"] * faulty


@cases(
    ("names", "nearest"),
    {
        "alike": (["cta.png"], "cta.png"),
        "only the extension is alike": (["zebu_01234.png"], None),
        "far off in a short list": (
            [*(f"d{n}0000000.tif" for n in range(5)), "xcat.png"],
            "xcat.png",
        ),
        "next but one in a long list": (
            ["cat-.png", "cat-000000000.tif", *"123456789"],
            "cat-.png",
        ),
    },
)
def test_the_nearest_name(names, nearest):
    (problem,) = lonely_files(["/images/cat.png"], "mask", [f"/masks/{n}" for n in names], [])
    assert problem.details["nearest"] == nearest
