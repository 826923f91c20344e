"""Volumes and rasters keep their format and their place in the world."""

import sys

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile

import masklint
from tests.drawing import faults, photo, shapes

VOLUME = np.stack([shapes(seed)[:, :80] for seed in range(5)])
SCAN = np.stack([photo()[:, :80, 0] for _ in range(5)])
AFFINE = np.array([[0, -0.8, 0, 12], [0.7, 0, 0, -30], [0, 0, 2.5, 4], [0, 0, 0, 1]])


@pytest.fixture(autouse=True)
def folders(data):
    for name in ("images", "masks"):
        (data / name).mkdir()


@pytest.mark.parametrize("extension", ["nii", "nii.gz"])
def test_nifti(data, extension):
    for name, voxels in (("images", SCAN), ("masks", VOLUME.astype(np.float32))):
        image = nibabel.Nifti1Image(voxels.T, AFFINE)
        image.set_qform(AFFINE, "scanner")
        nibabel.save(image, f"{name}/a.{extension}")
    before = nibabel.load(f"masks/a.{extension}")
    assert faults(data) == []
    masklint.fix(data)
    after = nibabel.load(f"masks/a.{extension}")
    assert np.array_equal(after.dataobj, VOLUME.T // 255)
    assert np.array_equal(after.affine, before.affine)
    assert (after.header["qform_code"], after.header.get_zooms()) == (1, before.header.get_zooms())
    assert masklint.evaluate(data).sets[0].before["one"]["dice"] == 0


@pytest.mark.parametrize("encoding", ["raw", "gzip"])
def test_nrrd_against_nifti(data, encoding):
    flip = np.array([-1, -1, 1])
    fields = {"space": "left-posterior-superior", "encoding": encoding, "kinds": ["domain"] * 3}
    fields |= {"space directions": AFFINE[:3, :3].T * flip, "space origin": AFFINE[:3, 3] * flip}
    nrrd.write("masks/a.nrrd", VOLUME.T.astype(np.int16), fields)
    nibabel.save(nibabel.Nifti1Image(SCAN.T, AFFINE), "images/a.nii.gz")
    assert faults(data) == []
    masklint.fix(data)
    voxels, after = nrrd.read("masks/a.nrrd")
    assert np.array_equal(voxels, VOLUME.T // 255)
    assert np.allclose(after["space directions"], fields["space directions"])
    assert not masklint.fix(data).fixed


def test_imagej_stack(data):
    options = {
        "imagej": True,
        "resolution": (4, 4),
        "metadata": {"axes": "ZYX", "spacing": 2.5, "unit": "um"},
    }
    tifffile.imwrite("masks/a.tif", VOLUME, **options)
    masklint.fix(data)
    with tifffile.TiffFile("masks/a.tif") as tiff:
        assert np.array_equal(tiff.asarray(), VOLUME // 255)
        assert (tiff.imagej_metadata["spacing"], tiff.pages[0].resolution) == (2.5, (4, 4))


def geotiff(path, pixels, east=500_000.0, nodata=None, **options):
    tags = [
        (33550, "d", 3, (10.0, 10.0, 0.0), True),
        (33922, "d", 6, (0, 0, 0, east, 4e6, 0), True),
        (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633), True),
    ]
    tags += [] if nodata is None else [(42113, "s", 0, str(nodata), True)]
    tifffile.imwrite(
        path, pixels, extratags=tags, photometric="minisblack", tile=(32, 32), **options
    )


def test_geotiff_keeps_its_tags_and_nodata(data):
    mask = shapes(0, [10, 200]).astype(np.int16)
    mask[:9] = -9999
    geotiff("masks/a.tif", mask, nodata=-9999)
    geotiff("images/a.tif", np.zeros((96, 96, 13), np.uint16), planarconfig="contig")
    assert (masklint.check(data).sets[0].ignore, faults(data)) == (-9999, [])
    masklint.fix(data, to_ids=True)
    with tifffile.TiffFile("masks/a.tif") as tiff:
        assert (tiff.pages[0].nodata, tiff.geotiff_metadata["ModelTiepoint"][3]) == (-9999, 500_000)
        assert np.unique(tiff.asarray()).tolist() == [-9999, 0, 1, 2]


def test_gdals_validity_mask_is_no_second_frame(data):
    geotiff("masks/a.tif", shapes())
    tifffile.imwrite(
        "masks/a.tif", np.ones((96, 96), bool), append=True, subfiletype=4, photometric="mask"
    )
    geotiff("images/a.tif", photo()[..., 0])
    assert (faults(data), masklint.check(data).sets[0].kind) == ([], "binary")


def test_a_shifted_geo_transform(data):
    geotiff("masks/a.tif", shapes(), east=500_010.0)
    geotiff("images/a.tif", photo()[..., 0])
    assert faults(data) == [("geometry-mismatch", "a.tif")]


def test_foreground_never_becomes_nodata(data):
    geotiff("masks/a.tif", shapes(0, [1]), nodata=255)
    assert "nodata" in masklint.fix(data, encoding="0/255").refused[0].reason


def test_a_missing_extra_names_its_install_command(data, monkeypatch):
    nibabel.save(nibabel.Nifti1Image(VOLUME, AFFINE), "masks/a.nii")
    monkeypatch.setitem(sys.modules, "nibabel", None)
    assert "pip install nibabel" in masklint.check(data).findings[0].message
