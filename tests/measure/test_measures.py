import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from masklint.formats.npy import from_array
from masklint.measure import runs
from masklint.measure.mask import Mask
from masklint.measure.neighbours import dilate
from tests.drawing import shapes

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=24)


@given(
    arrays(st.sampled_from([np.uint8, np.int16, np.float32]), SHAPES, elements=st.integers(0, 9))
)
def test_counts_equal_numpys(plane):
    tally = Mask(from_array(plane)).tally
    values, counts = np.unique(plane, return_counts=True)
    assert (list(tally.values), list(tally.counts)) == (values.tolist(), counts.tolist())


@pytest.mark.parametrize("values", [(255,), (1, 2, 200)])
def test_strips_give_the_same_tally(monkeypatch, values):
    plane = shapes(values=values, side=400)
    whole = Mask(from_array(plane)).tally
    monkeypatch.setattr(runs, "STRIP_PIXELS", 1)
    assert Mask(from_array(plane)).tally == whole


@given(st.integers(0, 999), st.floats(0.1, 0.9))
def test_islands_and_holes_equal_scipys(seed, density):
    marked = np.random.default_rng(seed).random((17, 23)) < density
    shape = Mask(from_array(marked)).shape
    islands = np.bincount(ndimage.label(marked, np.ones((3, 3)))[0].ravel())[1:]
    holes = np.bincount(ndimage.label(ndimage.binary_fill_holes(marked) & ~marked)[0].ravel())[1:]
    assert sorted(shape.islands.areas) == sorted(islands)
    assert sorted(shape.holes.areas) == sorted(holes)


@given(arrays(bool, SHAPES), st.integers(0, 9))
def test_dilation_equals_scipys(marked, radius):
    expected = ndimage.maximum_filter(marked, 2 * radius + 1, mode="constant")
    assert np.array_equal(dilate(marked, radius), expected)
