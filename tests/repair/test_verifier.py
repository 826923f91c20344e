"""The verifier alone, handed the labels that a wrong scheme or a wrong cleaner would give."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage

from masklint.errors import RefusedError
from masklint.formats.reading import read_raster
from masklint.measure.mask import Mask
from masklint.model.scheme import Consent, Scheme
from masklint.repair.clean_options import CleanOptions
from masklint.repair.repairing import repair
from masklint.repair.verifier import verify_cleaning, verify_renumbering
from tests.drawing import changed, resized, saved, shapes, through_jpeg

BLOB = shapes(0, side=200)
FILTERS = [Image.Resampling[name] for name in ("BILINEAR", "HAMMING", "BICUBIC", "LANCZOS")]


def opened(content):
    if isinstance(content, np.ndarray):
        np.save(buffer := io.BytesIO(), content)
        content = buffer.getvalue()
    return Mask(read_raster(io.BytesIO(content)))


def thresholded(content, consent=Consent(), top=255):  # noqa: B008
    """The cause for taking the file as 0 and `top`."""
    mask = opened(content)
    labels = ((mask.plane > top / 2) * top).astype(mask.plane.dtype)
    return verify_cleaning(mask, mask.plane, labels, False, consent)[0]


def rimmed(width, value=128):
    return changed(BLOB, (BLOB > 0) & ~ndimage.binary_erosion(BLOB, iterations=width), value)


def lined(value, width=2):
    image = Image.fromarray(BLOB.copy())
    ImageDraw.Draw(image).line((20, 170, 180, 150), fill=value, width=width)
    return np.array(image)


@st.composite
def exact_maps(draw):
    random = np.random.default_rng(draw(st.integers(0, 9999)))
    values = draw(st.lists(st.integers(1, 255), min_size=2, max_size=8, unique=True))
    side = draw(st.sampled_from([32, 64, 160]))
    image = Image.fromarray(shapes(int(random.integers(99)), values[:1], side))
    for value in values[1:]:
        points = random.integers(0, side, 6).tolist()
        pen = ImageDraw.Draw(image)
        pen.line(points, value, int(random.integers(1, 4))) if value % 2 else pen.point(
            points, value
        )
    return np.array(image)


@given(exact_maps(), st.data())
def test_an_exact_map_loses_no_value_under_any_scheme(pixels, data):
    present = np.unique(pixels).tolist()
    kept = data.draw(st.sets(st.sampled_from(present[1:]), min_size=1))
    kind = data.draw(st.sampled_from(["binary", "classes"]))
    values = (0, max(kept)) if kind == "binary" else (0, *sorted(kept))
    scheme = Scheme(kind=kind, values=values, kind_declared=True, values_declared=False)
    mask = opened(saved(pixels))
    try:
        plane = repair(mask, mask.record(), CleanOptions(scheme)).plane
    except RefusedError:
        plane = pixels
    assert np.array_equal(plane, pixels)


@given(st.integers(0, 99), st.integers(50, 100), st.booleans())
def test_a_jpeg_of_a_sharp_mask_is_proved_exact(seed, quality, rgb):
    truth = shapes(seed)
    stored = saved(np.dstack([truth] * 3) if rgb else truth, "JPEG", quality=quality, optimize=True)
    assert thresholded(stored) == "jpeg-replayed"


@pytest.mark.parametrize("quality", [60, 75, 83, 95])
def test_so_is_its_lossless_copy(quality):
    assert thresholded(saved(through_jpeg(BLOB, quality))) == "jpeg-replayed"


def test_a_jpeg_of_a_resized_mask_is_explained_but_not_proved():
    assert thresholded(saved(resized(BLOB), "JPEG", quality=85)) == "jpeg"


@pytest.mark.parametrize("method", FILTERS)
@pytest.mark.parametrize("factor", [0.4, 0.7, 1.5, 2, 3, 4])
def test_resizing_is_blur(method, factor):
    assert thresholded(saved(resized(BLOB, factor, method))) == "blur"


@pytest.mark.parametrize("factor", [0.25, 0.4, 0.5, 1.3])
def test_so_is_resizing_without_anti_aliasing(factor):
    large = shapes(0, side=400)
    assert (
        thresholded(ndimage.zoom(large, factor, order=1, grid_mode=True, mode="nearest")) == "blur"
    )


def test_blur_across_slices_is_blur():
    ball = np.square(np.indices((30, 40, 40)) - 17.3).sum(axis=0) < 110
    assert thresholded(ndimage.zoom(ball * np.uint8(255), 1.5, order=1)) == "blur"


DAMAGE = {
    "exact": saved,
    "jpeg": lambda pixels: saved(pixels, "JPEG", quality=85),
    "jpeg in png": lambda pixels: saved(through_jpeg(pixels)),
    "shrunk": lambda pixels: saved(resized(pixels, 0.7)),
    "enlarged": lambda pixels: saved(resized(pixels, 1.5, Image.Resampling.LANCZOS)),
    "shrunk, jpeg": lambda pixels: saved(resized(pixels, 0.7), "JPEG", quality=85),
}
HIDDEN = {
    "a dark line": lined(60),
    "a bright line": lined(190),
    "a dot": changed(BLOB, np.s_[170:173, 30:33], 128),
    "a dot inside": changed(BLOB, np.s_[58:61, 58:61], 128),
    "a patch on the edge": changed(
        BLOB, np.s_[56:63, (end := BLOB[59].nonzero()[0][-1]) - 3 : end + 4], 128
    ),
    "a rim": rimmed(3),
    "a region of id 2": changed(BLOB, np.s_[140:190, 120:190], 2),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", HIDDEN)
def test_a_third_class_is_found_under_any_damage(name, damage):
    with pytest.raises(RefusedError, match=r"class \(row \d+, column \d+\)"):
        thresholded(DAMAGE[damage](HIDDEN[name]))


@pytest.mark.parametrize("damage", ["exact", "jpeg"])
def test_a_rim_of_one_pixel_is_no_blur(damage):
    with pytest.raises(RefusedError, match="may be a class"):
        thresholded(DAMAGE[damage](rimmed(1)))


@pytest.mark.parametrize("step", [1, 2])
def test_thin_layers_are_no_blur(step):
    depth = np.ceil(ndimage.distance_transform_edt(BLOB == 0)).clip(0, 4).astype(int)
    with pytest.raises(RefusedError, match="edges are sharp"):
        thresholded(saved(np.uint8([255, 192, 128, 64, 0])[depth][::step, ::step]))


def test_a_class_is_found_in_any_tile_of_a_large_mask():
    large = resized(np.tile(BLOB, (1, 9)), 1.5)
    assert thresholded(large) == "blur"
    with pytest.raises(RefusedError, match="row 280, column 2600"):
        thresholded(changed(large, (280, 2600), 128))


def test_dabs_of_many_values_are_a_brush_and_dabs_of_one_are_points():
    brushed = resized(shapes(0, side=400), 0.5, Image.Resampling.HAMMING)
    assert thresholded(changed(brushed, np.s_[180, 20:60:10], [9, 40, 70, 33])) == "soft-brush"
    with pytest.raises(RefusedError, match="thin part of about 70"):
        thresholded(changed(brushed, np.s_[180, 20:60:10], 70))


@pytest.mark.parametrize(
    ("pixels", "top", "reason"),
    [
        (resized(BLOB) / 255, 1, "fractions"),
        (resized(BLOB).astype(np.uint16) * 16, 4080, "wide range"),
        (resized(BLOB // 255 * 20), 20, "too close"),
        (ndimage.gaussian_filter(BLOB, 4), 255, "soft mask"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_measurements_are_thresholded_only_when_asked(pixels, top, reason):
    with pytest.raises(RefusedError, match=reason):
        thresholded(pixels, top=top)
    assert thresholded(pixels, Consent(binary=True), top) == "asked"


def test_near_whole_floats_are_rounded():
    assert thresholded(BLOB / 256, top=1) == "rounding"


def test_given_classes_free_strays_but_no_region_and_no_class():
    given = Consent(classes=(0, 255))
    assert thresholded(changed(BLOB, (190, 5), 77), given) == "asked"
    with pytest.raises(RefusedError, match="region of 77"):
        thresholded(changed(BLOB, np.s_[180:190, 5:15], 77), given)
    with pytest.raises(RefusedError, match="128"):
        thresholded(lined(128), Consent(classes=(0, 128, 255)))


@pytest.mark.parametrize(
    ("present", "mapping", "reason"),
    [
        ([0, 1, 2], {0: 0, 1: 1}, "no new id"),
        ([0, 1, 2], {0: 0, 1: 1, 2: 1}, "become one"),
        ([0, 5], {0: 0, 5: 1}, "class id"),
        ([0, 0.5], {0: 0, 0.5: 1}, "class id"),
    ],
)
def test_a_renumbering_that_nobody_asked_for_keeps_every_label(present, mapping, reason):
    with pytest.raises(RefusedError, match=reason):
        verify_renumbering(present, mapping, False, asked=False)
