"""What a scheme makes of one value or one mask."""

import numpy as np
import pytest

from masklint.model.scheme import (
    Scheme,
    is_id_like,
    is_lone_id,
    is_smeared,
    own_foreground,
    unknown_regions,
)
from tests.measure.scenes import blobs, dots, jpeg_file, patch, record_of, resized


@pytest.mark.parametrize(
    ("value", "expected"), [(1, False), (38, True), (100, False), (300, True), (0.5, True)]
)
def test_a_lone_value_is_an_id_unless_it_is_usual_or_bright(value, expected):
    assert is_lone_id(value) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [((0, 40, 46), True), ((0, 40, 50), False), ((0, 20, 255), True), ((0, 40, 255), False)],
    ids=str,
)
def test_ids_are_close_together_or_small(values, expected):
    assert is_id_like(values) == expected


THIN_ONES = patch(blobs(), 1, 1, 40)
# A mask, its set's foreground, and its own.
FOREGROUNDS = {
    "0/1 among 0/255": (blobs(1), 255, 1),
    "0/255 among 0/1": (blobs(255), 1, 255),
    "16 bits among 8": (blobs(255) * np.uint16(257), 255, 65535),
    "floats that overshoot 1": (blobs(1) * 1.2, 255, 1),
    "a region of 2 among 0/255": (blobs(2), 255, 255),
    "a thin 1, and a stray value": (dots(THIN_ONES, [200], 2), 1, 1),
    "a thin 1, among several stray values": (dots(THIN_ONES, [90, 200], 2), 1, 255),
    "a JPEG of 0/255 that lost its white": (jpeg_file(blobs(230), 75), 255, 255),
}


@pytest.mark.parametrize("name", FOREGROUNDS)
def test_own_foreground(name):
    mask, usual, expected = FOREGROUNDS[name]
    assert own_foreground(record_of(mask), Scheme(kind="binary", values=(0, usual))) == expected


SMEARS = {
    "every edge passes through seven ids": (resized(blobs(8), 1.5), True),
    "every edge passes through three ids": (resized(blobs(4, size=0.08), 1.5), False),
    "half of the edges do": (np.vstack([resized(blobs(8), 1.5), blobs(8, 8, 8, side=144)]), False),
}


@pytest.mark.parametrize("name", SMEARS)
def test_legal_ids_are_blends_only_on_strong_evidence(name):
    mask, expected = SMEARS[name]
    record = record_of(mask)
    assert record.tally.noise
    assert is_smeared(record, Scheme(kind="classes", values=tuple(range(20)))) == expected


@pytest.mark.parametrize(("grey", "unknown"), [(148, ()), (160, (160,))])
def test_compression_may_move_a_class_a_little(grey, unknown):
    scheme = Scheme(kind="classes", values=(0, 128, 255))
    assert unknown_regions(record_of(jpeg_file(blobs(grey), 95)), scheme) == unknown
    assert unknown_regions(record_of(blobs(grey)), scheme) == (grey,)
