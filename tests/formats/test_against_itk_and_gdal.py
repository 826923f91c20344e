"""Geometry, against SimpleITK and rasterio."""

import io
import itertools

import nibabel
import nrrd
import numpy as np
import pytest
import rasterio
import SimpleITK as sitk

import masklint
from masklint.formats.reading import read_header
from masklint.testing import write_files
from tests.drawing import photo, shapes, snapshot
from tests.formats.files import NORTH_UP, gdal_tiff
from tests.formats.test_reading import tiff

MASK = shapes(values=(1,), side=32)
SCAN = photo(MASK, seed=0)[..., 0]
LABELS, VOXELS = np.dstack([MASK] * 6), np.dstack([SCAN] * 6)
HERE = np.array([[0, -2, 0, 10], [0.7, 0, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1]])
THERE = HERE + 40 * np.eye(4, k=3)
SHEARED = THERE + 0.3 * np.eye(4, k=2) * [[1], [0], [0], [0]]


def nifti(voxels=LABELS, qform=(HERE, 1), sform=(HERE, 1), **fields):
    image = nibabel.Nifti1Image(voxels, None)
    image.header.set_qform(*qform)
    image.header.set_sform(*sform)
    for name, value in fields.items():
        image.header[name] = value
    return image.to_bytes()


def spaced(*spacing):
    return [1, *spacing, 1, 1, 1, 1]


def as_nrrd(voxels, fields):
    nrrd.write(buffer := io.BytesIO(), voxels, dict(fields))
    return buffer.getvalue()


def itk_affine(path):
    """In RAS."""
    image = sitk.ReadImage(path)
    rank = image.GetDimension()
    axes = np.reshape(image.GetDirection(), (rank, rank)) * image.GetSpacing()
    return np.column_stack([axes, image.GetOrigin()]) * np.array([[-1], [-1], [1]])[:rank]


def geometry(folder, **options):
    findings = masklint.check(folder, **options).findings
    return [(f.severity, *f.details["differs"]) for f in findings if f.rule == "geometry-mismatch"]


PLACED = {"space directions": HERE[:3, :3].T, "space origin": HERE[:3, 3]}
VOLUMES = {
    **{
        f"qform {q}, sform {s}.nii": nifti(qform=(HERE, q), sform=(THERE, s))
        for q, s in itertools.product((0, 1, 2), (0, 1, 2, 4))
    },
    "sheared.nii": nifti(sform=(SHEARED, 1)),
    "other pixdim.nii": nifti(pixdim=spaced(5, 6, 7)),
    "negative pixdim.nii": nifti(pixdim=spaced(-0.7, 2, 3)),
    "long quaternion.nii": nifti(sform=(HERE, 2), quatern_b=0.8, quatern_c=0.7, quatern_d=0),
    **{f"unit {unit}.nii": nifti(xyzt_units=unit) for unit in (1, 2, 3, 11)},
    **{
        f"{space}.nrrd": as_nrrd(LABELS, PLACED | {"space": space})
        for space in ("RAS", "LAS", "left-posterior-superior", "scanner-xyz")
    },
    "unnamed space.nrrd": as_nrrd(LABELS, PLACED | {"space dimension": 3}),
    "spacings.nrrd": as_nrrd(LABELS, {"spacings": [2, np.nan, 3]}),
    "mins.nrrd": as_nrrd(
        LABELS,
        {"spacings": [2, 4, 3], "axis mins": [4, 5, 6], "centerings": ["cell", "node", "cell"]},
    ),
    "bare.nrrd": as_nrrd(LABELS, {}),
    "flat.nrrd": as_nrrd(
        MASK, {"space dimension": 2, "space directions": np.diag([2, 3]), "space origin": [4, 5]}
    ),
}


@pytest.mark.parametrize("name", VOLUMES)
def test_a_volume_lies_where_itk_puts_it_before_and_after_a_fix(data, name):
    path = write_files(data, {f"masks/{name}": VOLUMES[name]}) / "masks" / name
    expected = itk_affine(path)
    assert np.allclose(read_header(io.BytesIO(VOLUMES[name])).affine, expected, atol=1e-5)
    assert bool(masklint.fix(data, encoding="0/255").fixed) != name.startswith("negative")
    assert np.allclose(itk_affine(path), expected)


@pytest.mark.parametrize("name", [name for name in VOLUMES if name != "flat.nrrd"])
def test_a_mask_against_a_nrrd_that_itk_wrote(data, name):
    mask = f"masks/a.{name.rpartition('.')[2]}"
    write_files(data, {mask: VOLUMES[name], "images/a.nii": nifti(VOXELS)})
    sitk.WriteImage(sitk.ReadImage("images/a.nii"), "images/a.nrrd")
    (data / "images/a.nii").unlink()
    same = np.allclose(itk_affine(mask), itk_affine("images/a.nrrd"), atol=1e-5)
    assert [severity for severity, *_ in geometry(data)] == ["error"] * (not same)


def test_equal_sforms_do_not_hide_another_qform(data):
    mask = nifti(qform=(THERE, 1), sform=(HERE, 2))
    write_files(data, {"masks/a.nii": mask, "images/a.nii": nifti(VOXELS)})
    assert geometry(data) == [("error", "origin")]


def test_what_only_nibabel_sees_is_a_warning(data):
    write_files(data, {"masks/a.nii": nifti(sform=(THERE, 2)), "images/a.nii": nifti(VOXELS)})
    assert np.allclose(itk_affine("masks/a.nii"), itk_affine("images/a.nii"), atol=1e-5)
    assert geometry(data) == [("warning", "origin")]
    assert geometry(data, profile="nnunet") == []


@pytest.mark.parametrize("error", [5e-6, 2e-5, 5e-4])
def test_nnunets_limit_on_spacing(data, error):
    mask = nifti(pixdim=spaced(0.7 * (1 + error), 2, 3))
    before = snapshot(write_files(data, {"masks/a.nii": mask, "images/a.nii": nifti(VOXELS)}))
    passes = np.allclose(*(sitk.ReadImage(path).GetSpacing() for path in before))
    assert passes == (error < 1e-5)
    assert geometry(data) == []
    assert geometry(data, profile="nnunet") == [("error", "spacing")] * (not passes)


def gdal_place(content):
    with rasterio.open(io.BytesIO(content)) as raster:
        return raster.crs, np.reshape(raster.transform[:6], (2, 3))


def tagged(pixels, scale=(10, 10, 0), raster_type=1):
    tags = [
        (33550, "d", 3, scale, True),
        (33922, "d", 6, (2, 3, 0, 500_000, 4e6, 0), True),
        (34735, "H", 12, (1, 1, 0, 2, 1025, 0, 1, raster_type, 3072, 0, 1, 32633), True),
    ]
    return tiff(pixels, extratags=tags)


@pytest.mark.parametrize(
    "content",
    [
        gdal_tiff(MASK),
        gdal_tiff(MASK, point=True),
        gdal_tiff(MASK, transform=rasterio.Affine(8, 6, 500_000, 6, -8, 4e6), point=True),
        tagged(MASK, raster_type=2),
        tagged(MASK, scale=(10, -10, 0)),
    ],
    ids=["area", "point", "turned point", "inner tie point", "negative scale"],
)
def test_a_geotiff_lies_where_gdal_puts_it(content):
    assert np.array_equal(read_header(io.BytesIO(content)).affine, gdal_place(content)[1])


def test_point_against_area(data):
    same = {"masks/a.tif": gdal_tiff(MASK, point=True), "images/a.tif": gdal_tiff(SCAN)}
    assert geometry(write_files(data, same)) == []
    shifted = {"masks/a.tif": tagged(MASK, raster_type=2), "images/a.tif": tagged(SCAN)}
    assert geometry(write_files(data, shifted)) == [("error", "origin")]


SYSTEMS = [
    "EPSG:32633",
    "EPSG:4326",
    "+proj=laea +lat_0=50 +lon_0=10 +datum=WGS84",
    "+proj=laea +lat_0=50 +lon_0=11 +datum=WGS84",
    "+proj=laea +lat_0=50 +lon_0=10 +ellps=intl",
    "+proj=laea +lat_0=50 +lon_0=10 +datum=WGS84 +units=ft",
    "+proj=tmerc +lon_0=16 +k=0.9996 +x_0=500000 +datum=WGS84",
    "+proj=utm +zone=33 +ellps=intl",
    "+proj=utm +zone=34 +ellps=intl",
    "+proj=moll +datum=WGS84",
    "+proj=moll +lon_0=20 +datum=WGS84",
    "+proj=longlat +a=3396190 +b=3376200",
]


@pytest.mark.parametrize("flavour", ["STANDARD", "ESRI_PE"])
def test_coordinate_systems_differ_just_when_gdal_says_so(data, flavour):
    masks = [gdal_tiff(MASK, crs, NORTH_UP, geotiff_keys_flavor=flavour) for crs in SYSTEMS]
    images = [gdal_tiff(SCAN, crs) for crs in SYSTEMS]
    expected = set()
    for number, (mask, image) in enumerate(itertools.product(masks, images)):
        write_files(data, {f"masks/{number}.tif": mask, f"images/{number}.tif": image})
        if gdal_place(mask)[0].to_dict() != gdal_place(image)[0].to_dict():
            expected.add((f"masks/{number}.tif", "error"))
    findings = masklint.check(data, select=["geometry-mismatch"]).findings
    assert len(expected) == len(SYSTEMS) * (len(SYSTEMS) - 1)
    assert {(finding.path, finding.severity) for finding in findings} == expected


def test_a_code_against_a_definition_cannot_be_settled(data):
    files = {
        "masks/a.tif": gdal_tiff(MASK, SYSTEMS[2]),
        "images/a.tif": gdal_tiff(SCAN, "EPSG:3035"),
    }
    assert geometry(write_files(data, files)) == [("warning", "crs")]
