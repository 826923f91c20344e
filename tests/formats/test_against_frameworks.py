"""Each profile against its framework's way of loading a mask, run with the real libraries."""

import cv2
import numpy as np
import pytest
import skimage.io
from PIL import Image

import masklint
from tests.drawing import faults, masks_only, saved, shapes, snapshot
from tests.formats.files import gdal_tiff, greys, packed_png
from tests.formats.test_reading import PALETTE, npy, tiff

IDS = shapes(values=(1, 2, 3))
ONE = shapes(values=(1,))


def mmseg(path):
    return np.array(Image.open(path)).astype(np.uint8)


def nnunet(path):
    if path.suffix not in (".png", ".bmp", ".tif"):
        raise OSError("no reader for this ending")
    return skimage.io.imread(path)


def ultralytics(path):
    if path.suffix not in (".png", ".bmp", ".tif", ".tiff", ".webp"):
        raise OSError("no mask is found")
    image = Image.open(path)
    if image.mode == "P":
        grey = not np.ptp(np.reshape(image.getpalette(), (-1, 3)), axis=1).any()
        return np.array(image.convert("L") if grey else image)
    pixels = cv2.imread(str(path), cv2.IMREAD_ANYDEPTH)
    return pixels // 255 if image.mode == "1" else pixels


def to_tensor(path):
    pixels = np.load(path) if path.suffix == ".npy" else np.array(Image.open(path))
    return pixels / 255 if pixels.dtype == np.uint8 else pixels


LOADERS = {"mmseg": mmseg, "nnunet": nnunet, "ultralytics": ultralytics, "to-tensor": to_tensor}
CLASS_FILES = {
    "plain.png": saved(IDS),
    "2-bit.png": packed_png(IDS, 2),
    "4-bit.png": packed_png(IDS, 4),
    "16-bit.png": saved(IDS.astype(np.uint16)),
    "colour-palette.png": saved(IDS, palette=PALETTE),
    "grey-palette.png": packed_png(IDS, 8, greys(0, 85, 170, 255)),
    "own-greys.png": packed_png(IDS, 8, greys(0, 1, 2, 3)),
    "unused-colour.png": packed_png(IDS, 8, [*greys(0, 85, 170, 255), 9, 0, 0]),
    "palette.bmp": saved(IDS, "BMP", PALETTE),
    "palette.gif": saved(IDS, "GIF", PALETTE, optimize=False),
    "palette.tif": saved(IDS, "TIFF", PALETTE),
    "grey-palette.tif": saved(IDS, "TIFF", greys(0, 85, 170, 255)),
    "grey.webp": saved(IDS, "WEBP", lossless=True),
    "low.pgm": b"P5 96 96 3\n" + IDS.tobytes(),
    "int.npy": npy(IDS.astype(np.int64)),
    "float.npy": npy(IDS.astype(np.float32)),
    "flat.tiff": tiff(IDS),
    "64-bit.tif": tiff(IDS.astype(np.int64)),
    "geo-4-bit.tif": gdal_tiff(IDS, nbits=4),
    "geo-lerc.tif": gdal_tiff(IDS, compress="lerc"),
    **{f"{c}.tif": tiff(IDS, compression=c) for c in ("lzw", "zstd", "jpeg2000", "jpegxl")},
}
BINARY_FILES = {
    "ones.png": saved(ONE),
    "white.png": saved(ONE * 255),
    "1-bit.png": saved(ONE > 0),
    "1-bit-grey-palette.png": packed_png(ONE, 1, greys(0, 255)),
    "1-bit-colour-palette.png": packed_png(ONE, 1, [0, 0, 0, 200, 0, 0]),
    "2-bit-ones.png": packed_png(ONE, 2),
    "2-bit-white.png": packed_png(ONE * 3, 2),
    "16-bit-ones.png": saved(ONE.astype(np.uint16)),
    "16-bit-255.png": saved(ONE * np.uint16(255)),
    "1-bit.tif": saved(ONE > 0, "TIFF"),
    "1-bit.bmp": saved(ONE > 0, "BMP"),
    "bool.npy": npy(ONE > 0),
    "float-ones.npy": npy(ONE.astype(np.float32)),
}
CASES = [(profile, name) for profile in LOADERS for name in BINARY_FILES]
CASES += [(profile, name) for profile in LOADERS if profile != "to-tensor" for name in CLASS_FILES]


def loads_as(expected, profile, folder):
    (path,) = (folder / "masks").iterdir()
    try:
        return np.array_equal(LOADERS[profile](path), expected)
    except OSError:
        return False


def mismatch(folder, profile, **options):
    findings = masklint.check(folder, profile=profile, **options).findings
    return next((finding for finding in findings if finding.rule == "framework-mismatch"), None)


@pytest.mark.parametrize(("profile", "name"), CASES)
def test_a_profile_objects_just_when_its_loader_misreads_and_fix_cures_it(data, profile, name):
    expected = IDS if name in CLASS_FILES else ONE
    masks_only(data, (CLASS_FILES | BINARY_FILES)[name], extension=name.partition(".")[2])
    finding = mismatch(data, profile)
    assert (finding is None) == loads_as(expected, profile, data)
    assert finding is None or finding.fixable
    masklint.fix(data, profile=profile)
    assert loads_as(expected, profile, data)
    assert faults(data, profile=profile) == []
    assert not masklint.fix(data, profile=profile).fixed


@pytest.mark.parametrize("profile", ["mmseg", "nnunet", "ultralytics"])
def test_min_is_white_is_left_to_the_user(data, profile):
    before = snapshot(masks_only(data, tiff(ONE > 0, photometric="miniswhite"), extension="tif"))
    finding = mismatch(data, profile)
    assert (finding is None) == loads_as(ONE, profile, data)
    assert finding is None or "white as 0" in finding.details["not_fixable"]
    masklint.fix(data, profile=profile)
    assert snapshot(data)["masks/0.tif"] == before["masks/0.tif"]


@pytest.mark.parametrize(
    ("profile", "extension", "content", "advice"),
    [
        ("mmseg", "npy", npy(np.stack([IDS] * 6)), "each slice"),
        ("ultralytics", "tif", tiff(np.stack([IDS] * 6)), "each slice"),
        ("segformer", "tif", tiff(np.stack([IDS] * 6)), "each page"),
        ("nnunet", "npy", npy(np.stack([IDS] * 6)), ".nii.gz"),
        ("mmseg", "tif", gdal_tiff(IDS.astype(np.float64)), "8 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_png_cannot_hold_is_not_fixable(data, profile, extension, content, advice):
    before = snapshot(masks_only(data, content, extension=extension))
    assert advice in mismatch(data, profile).details["not_fixable"]
    assert masklint.fix(data, profile=profile).remaining
    assert snapshot(data) == before


@pytest.mark.parametrize(
    "masks",
    [
        [packed_png(IDS, 2), IDS * 85],
        [packed_png(IDS, 2), packed_png(IDS * 5, 4), packed_png(IDS, 4)],
        [packed_png(IDS, 8, greys(0, 2, 5, 7))],
    ],
    ids=["packed beside plain", "two depths", "small greys"],
)
def test_greys_that_may_be_the_labels_are_not_overwritten(data, masks):
    first = snapshot(masks_only(data, *masks))["masks/0.png"]
    assert "either may be the label" in mismatch(data, "ultralytics").details["not_fixable"]
    assert masklint.fix(data, profile="ultralytics").refused
    assert snapshot(data)["masks/0.png"] == first


def test_a_few_misread_masks_are_named_and_cured(data):
    masks_only(data, IDS, packed_png(IDS, 4), IDS)
    assert "3 as 51 (1 mask, such as 1.png)" in mismatch(data, "mmseg").message
    assert len(masklint.fix(data, profile="mmseg").fixed) == 1
    assert np.array_equal(mmseg(data / "masks/1.png"), IDS)


@pytest.mark.parametrize("profile", ["mmseg", "ultralytics"])
def test_an_id_above_255_is_renumbered(data, profile):
    masks_only(data, np.array([0, 1, 2, 257], np.uint16)[IDS])
    assert not loads_as(IDS, profile, data)
    assert mismatch(data, profile).fixable
    assert mismatch(data, "segformer") is None
    masklint.fix(data, profile=profile)
    assert loads_as(IDS, profile, data)
    assert faults(data, profile=profile) == []


@pytest.mark.parametrize(("classes", "fits"), [(255, True), (256, False), (300, False)])
def test_more_classes_than_ids_are_never_merged(data, classes, fits):
    ids = np.arange(classes, dtype=np.uint16)[:, None].repeat(4, 0).repeat(8, 1)
    before = snapshot(masks_only(data, ids))
    finding = mismatch(data, "mmseg", classes=range(classes))
    assert finding is None if fits else "more classes" in finding.details["not_fixable"]
    masklint.fix(data, profile="mmseg", classes=range(classes))
    assert snapshot(data) == before


def test_instances_above_255_and_soft_masks_are_not_fixable(data):
    masks_only(data, IDS * np.uint16(150))
    assert "objects" in mismatch(data, "mmseg", kind="instances").details["not_fixable"]
    assert "--kind binary" in mismatch(data, "mmseg", kind="soft").details["not_fixable"]
    assert mismatch(data, "smp", kind="soft") is None


def test_mmseg_casts_minus_one_to_its_ignore_value(data):
    masks_only(data, tiff(np.array([0, 1, 2, -1], np.int16)[IDS]), extension="tif")
    assert loads_as(np.array([0, 1, 2, 255])[IDS], "mmseg", data)
    assert mismatch(data, "mmseg") is None
    assert mismatch(data, "segformer")


def test_negative_ids_are_renumbered(data):
    masks_only(data, np.array([0, -2, -1, 1])[IDS], extension="npy")
    assert mismatch(data, "smp").fixable
    masklint.fix(data, profile="smp")
    assert np.array_equal(np.load(data / "masks/0.npy"), IDS)


def test_fractions_are_not_cut_to_fit_a_png(data):
    before = snapshot(masks_only(data, np.array([0, 1, 1.5, 2])[IDS], extension="npy"))
    assert masklint.fix(data, profile="mmseg", kind="instances").refused
    assert snapshot(data) == before


def test_a_kept_name_that_the_framework_rejects_is_not_fixable(data):
    masklint.fix(masks_only(data, ONE * 255, extension="jpg"), keep_names=True)
    assert "Rename" in mismatch(data, "nnunet").details["not_fixable"]


def test_smp_needs_ids_from_zero(data):
    masks_only(data, IDS + 1)
    assert "start at 1" in mismatch(data, "smp").message
    masklint.fix(data, profile="smp")
    assert loads_as(IDS, "mmseg", data)
    assert faults(data, profile="smp") == []


def test_smp_takes_ids_from_one_if_zero_is_ignored(data):
    assert mismatch(masks_only(data, IDS), "smp", ignore_value=0) is None


def test_an_ignored_zero_is_not_merged_with_the_first_class(data):
    masklint.fix(masks_only(data, IDS * 60), profile="smp", ignore_value=0)
    assert loads_as(np.array([255, 0, 1, 2])[IDS], "mmseg", data)
