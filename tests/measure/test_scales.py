"""Masks that are deeper than 8 bits, larger than a strip, or have very many values."""

import numpy as np
import pytest

from masklint.measure import runs
from masklint.measure.distances import full_scale, off_blends
from tests.measure.scenes import blobs, blurred, cells, jpeg, layers, photo, record_of


@pytest.mark.parametrize(
    ("high", "fractional", "scale"),
    [(1.2, True, 1), (2.5, True, 255), (1, False, 255), (300, False, 255), (1000, False, 65535)],
)
def test_a_range_allows_for_overshoot(high, fractional, scale):
    assert full_scale(high, fractional) == scale


@pytest.mark.parametrize("white", [1.0, 255.0, 65535.0])
def test_noise_is_the_same_on_every_scale(white):
    mask = blurred(blobs(128, 255), 1)
    tally = record_of(mask / 255 * white).tally
    assert tally.classes == pytest.approx([0, 128 / 255 * white, white])
    assert tally.noise.edge_width == pytest.approx(record_of(mask).tally.noise.edge_width, rel=0.05)


@pytest.mark.parametrize(("low", "high"), [(0, 4095), (0, 30_000), (-400, 200)])
def test_a_scan_is_judged_by_its_own_range(low, high):
    pixels = photo(contrast=2)
    scan = record_of((pixels / 255 * (high - low) + low).astype(np.int16))
    plain = record_of(pixels)
    assert scan.look == "photo"
    assert scan.tally.noise.unexplained == pytest.approx(plain.tally.noise.unexplained, abs=0.02)


def test_a_16_bit_jpeg_mask_of_8_bit_values_keeps_its_classes():
    assert record_of(jpeg(blobs(255), 90).astype(np.uint16)).tally.classes == (0, 255)


def test_a_tally_lists_every_8_bit_value():
    assert record_of(np.arange(256, dtype=np.uint8).reshape(16, 16)).tally.values == (*range(256),)


def test_a_tally_lists_only_the_commonest_of_many_ids():
    ids = np.arange(400, dtype=np.uint16).reshape(20, 20).repeat(6, 0).repeat(6, 1)
    tally = record_of(np.hstack([ids, np.full_like(ids, 399)])).tally
    assert len(tally.values) < tally.distinct == 400
    assert (tally.commonest, tally.low, tally.high) == (399, 0, 399)


def test_thousands_of_ids_are_counted_across_strips(monkeypatch):
    monkeypatch.setattr(runs, "STRIP_PIXELS", 1)
    ids = np.arange(6000, dtype=np.uint16).repeat(2)[None].repeat(32, 0)
    assert record_of(ids).tally.distinct == 6000


def test_many_noisy_colours_are_all_found():
    palette = np.array(list(np.ndindex(4, 4, 3)), np.uint8) * 85
    tally = record_of(blurred(palette[cells(range(48), 48, side=256)], 0.6)).tally
    assert len(tally.classes) >= 48


def test_a_blend_of_the_last_of_twenty_classes_is_known():
    centres = np.random.default_rng(0).uniform(0, 255, (20, 3))
    assert off_blends(centres[-2:].mean(axis=0)[None], centres) == pytest.approx(0, abs=0.01)


def test_layers_need_not_cross_a_wide_mask():
    assert record_of(layers(range(8), 1, side=1024, length=300)).tally.noise is None
