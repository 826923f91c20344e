"""Faults that touch every mask of a set, and so could pass for its scheme."""

import json

import nibabel
import nrrd
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import masklint
from masklint.testing import write_files
from tests.drawing import (
    VIRIDIS,
    cells,
    changed,
    faults,
    load,
    masks_only,
    photo,
    resized,
    saved,
    shapes,
    snapshot,
)


def findings(data, rule, **options):
    return [f for f in masklint.check(data, **options).findings if f.rule == rule]


def slope(seed, side=96):
    """A smooth map from 0 to 1."""
    corners = np.random.default_rng(seed).random((3, 3), np.float32)
    ramp = np.array(Image.fromarray(corners).resize((side, side), Image.BICUBIC))
    return (ramp - ramp.min()) / np.ptp(ramp)


def scan(seed):
    random, body = np.random.default_rng(seed), shapes(seed, [1, 1, 1, 1, 1]) > 0
    return (np.where(body, 40, -1000) + random.normal(0, 25, body.shape)).astype(np.int16)


GRADED = {
    "16-bit depth": (lambda i: (500 + 6000 * slope(i)).astype(np.uint16), "continuous"),
    "8-bit depth": (lambda i: (20 + 200 * slope(i)).astype(np.uint8), "continuous"),
    "metres": (lambda i: 0.5 + 9 * slope(i), "continuous"),
    "depth from 0 to 1": (slope, "continuous"),
    "the depth of an object": (lambda i: shapes(i, [1]) * (800 + 900 * slope(i)), "continuous"),
    "distances": (lambda i: ndimage.distance_transform_edt(shapes(i)), "continuous"),
    "heatmaps": (lambda i: ndimage.gaussian_filter(shapes(i, [1]) * 1.0, 6), "soft"),
    "mattes": (lambda i: ndimage.gaussian_filter(shapes(i), 4), "soft"),
    "deep mattes": (lambda i: ndimage.gaussian_filter(shapes(i) * np.uint16(257), 4), "soft"),
    "8-bit distances": (
        lambda i: ndimage.distance_transform_edt(shapes(i, side=192)).astype(np.uint8),
        "continuous",
    ),
    "smoothed labels": (lambda i: np.where(shapes(i), 0.99, 0.01), "soft"),
    "the mean of raters": (
        lambda i: np.mean([np.roll(shapes(i, [1]), n, 1) for n in range(0, 8, 2)], 0),
        "soft",
    ),
    "thin probabilities": (
        lambda i: (
            (shapes(i) > np.roll(shapes(i), 2, 1)) * np.random.default_rng(i).random((96, 96))
        ),
        "soft",
    ),
}


@pytest.mark.parametrize("name", GRADED)
def test_graded_maps_are_told_apart_and_left_alone(data, name):
    make, kind = GRADED[name]
    before = snapshot(masks_only(data, *map(make, range(3)), extension="npy"))
    result = masklint.check(data)
    expected = [("not-a-mask", "warning")] if kind == "continuous" else []
    assert (result.sets[0].kind, [(f.rule, f.severity) for f in result.findings]) == (
        kind,
        expected,
    )
    masklint.fix(data)
    assert snapshot(data) == before


def test_a_set_of_scans_is_an_error_in_each_file(data):
    masks_only(data, *map(scan, range(3)), extension="npy")
    assert masklint.check(data).sets[0].kind == "continuous"
    assert faults(data) == [("not-a-mask", f"{index}.npy") for index in range(3)]


@pytest.mark.parametrize("ids", [[1], [1, 2, 7], [3, 41, 100]])
def test_ids_under_a_scale_factor_are_shown_and_rounded(data, ids):
    truth = np.dstack([shapes(0, ids)] * 3)
    image = nibabel.Nifti1Image(truth * (1.0 if len(ids) > 1 else 0.996), np.eye(4))
    image.set_data_dtype(np.uint8)
    write_files(data, {"masks/0.nii.gz": lambda path: nibabel.save(image, path)})
    stored = np.unique(nibabel.load(data / "masks/0.nii.gz").get_fdata())
    (finding,) = masklint.check(data).findings
    assert (finding.rule, finding.fixable, str(stored[1]) in finding.message) == (
        "fractional-ids",
        True,
        True,
    )
    assert masklint.fix(data).fixed[0].cause == "rounding"
    assert np.array_equal(nibabel.load(data / "masks/0.nii.gz").get_fdata(), truth)


@pytest.mark.parametrize(
    ("values", "fixable"),
    [([0.985, 2], True), ([0.97, 2], False), ([1 / 255, 1], False), ([0.001, 0.002], False)],
)
def test_only_what_is_nearly_an_id_of_its_own_is_rounded(data, values, fixable):
    mask = np.array([0, *values], np.float32)[shapes(0, [1, 2])]
    masks_only(data, mask, extension="npy")
    assert [f.fixable for f in findings(data, "fractional-ids")] == [fixable]
    assert len(masklint.fix(data).fixed) == fixable


def test_fractions_along_edges_are_no_instances(data):
    masks = [resized(shapes(i, [1, 2]).astype(np.float32), 0.7) for i in range(3)]
    result = masklint.check(masks_only(data, *masks, extension="npy"))
    assert (result.sets[0].kind, result.sets[0].values) == ("classes", [0, 1, 2])
    assert {(f.rule, f.details["cause"]) for f in result.findings} == {
        ("fractional-ids", "interpolation")
    }


@pytest.mark.parametrize("order", [1, 3])
def test_small_float_ids_that_were_zoomed_are_no_scans(data, order):
    small = np.pad(np.stack([shapes(0, [1, 2], 24)] * 6), 3).astype(np.float32)
    result = masklint.check(
        masks_only(data, ndimage.zoom(small, 1.5, order=order), extension="npy")
    )
    assert (result.sets[0].values, result.findings[0].rule) == ([0, 1, 2], "fractional-ids")


def test_init_writes_no_fractions_as_classes(data, cli):
    masks_only(data, shapes(0, [1, 2, 3]) / 3, extension="npy")
    assert [cli("init").status, cli("check").status] == [0, 1]


def test_listed_ids_that_blends_pass_through_are_not_cleaned(data, cli):
    before = snapshot(masks_only(data, resized(shapes(0, [2, 13, 255], 192))))
    assert "--classes 0" not in cli("check").out
    masklint.fix(data, classes="0-18", ignore_value=255)
    assert snapshot(data) == before


BINARY = [shapes(i) for i in range(1, 4)]
LEVELS = [shapes(i, [127, 255]) for i in range(1, 4)]
OUTVOTED = {
    "all 127": (BINARY, np.full((96, 96), 127, np.uint8), "non-binary", [0, 255]),
    "0/254": (BINARY, shapes(0, [254]), "non-binary", [0, 255]),
    "0/200 among 0/1": ([m // 255 for m in BINARY], shapes(0, [200]), "non-binary", [0, 1]),
    "128 for 127": (LEVELS, shapes(0, [128, 255]), "stray-values", [0, 127, 255]),
    "too few to outvote": (BINARY[:2], shapes(0, [200]), None, [0, 200, 255]),
    "one against one": (BINARY[:1], shapes(0, [254]), None, [0, 254, 255]),
    "two against one": (BINARY[:2], shapes(0, [254]), "non-binary", [0, 255]),
    "a rare id": ([m // 255 for m in BINARY], shapes(0, [2]), None, [0, 1, 2]),
    "beside the usual value": (BINARY, shapes(0, [128, 255]), None, [0, 128, 255]),
    "both in one file": (LEVELS, shapes(0, [127, 128]), None, [0, 127, 128, 255]),
    "three levels apart": (LEVELS, shapes(0, [130, 255]), None, [0, 127, 130, 255]),
}


@pytest.mark.parametrize("name", OUTVOTED)
def test_the_set_outvotes_one_file_and_fix_leaves_it(data, name):
    usual, odd, rule, values = OUTVOTED[name]
    result = masklint.check(masks_only(data, odd, *usual))
    assert result.sets[0].values == values
    assert [(f.rule, f.path[-5:]) for f in result.findings] == [(rule, "0.png")] * bool(rule)
    masklint.fix(data)
    assert np.array_equal(load(data / "masks/0.png"), odd)


def test_a_colour_that_no_eye_tells_from_the_foreground_is_no_class(data):
    colours = np.array([(0, 0, 0), (1, 1, 255), (1, 2, 255)], np.uint8)
    result = masklint.check(masks_only(data, colours[shapes(0, [1, 2])], colours[shapes(1, [1])]))
    messages = [f.message for f in result.findings if f.rule == "non-binary"]
    assert (result.sets[0].kind, messages[0][-7:]) == ("binary", "#0101ff")


@pytest.mark.parametrize(("usual", "outvoted"), [(38, True), (30, False)])
def test_a_large_set_outvotes_a_few_files(data, usual, outvoted):
    masks_only(data, *[shapes(0, [200])] * 2, *[shapes()] * usual)
    assert (masklint.check(data).sets[0].kind == "binary") == outvoted


def test_the_map_that_is_advised_mends_an_outvoted_level(data):
    masks_only(data, shapes(0, [128, 255]), *LEVELS)
    advice = masklint.check(data).findings[0].details["not_fixable"]
    masklint.fix(data, map=advice.partition("--map ")[2])
    assert np.array_equal(load(data / "masks/0.png"), shapes(0, [127, 255]))
    assert faults(data) == []


def nested(seed, width):
    core = shapes(seed, [1]) > 0
    return core + ndimage.binary_dilation(core, iterations=width).astype(np.uint8)


def rotated(seed):
    return np.array(Image.fromarray(shapes(seed, [1, 2, 3, 4], 192)).rotate(9, Image.BICUBIC))


@pytest.mark.parametrize(
    ("make", "warned"),
    [
        (lambda i: resized(shapes(i, [1, 2])), True),
        (lambda i: resized(shapes(i, [1, 2, 3], 300), 0.6), True),
        (rotated, True),
        (lambda i: resized(shapes(i, [1, 2, 3]), 1.5, Image.NEAREST), False),
        (lambda i: nested(i, 2), False),
        (lambda i: nested(i, 3) + (nested(i, 5) > 0), False),
    ],
)
def test_smoothly_resized_ids_are_told_from_nested_classes(data, make, warned):
    assert faults(masks_only(data, *map(make, range(4)))) == [("blended-ids", "masks")] * warned


def test_an_id_that_only_overshoots_is_named(data):
    (finding,) = masklint.check(masks_only(data, *map(rotated, range(4)))).findings
    assert finding.details["overshoots"] == [5]


def test_ids_that_only_ever_form_a_broken_rim_are_no_classes(data):
    truth = [shapes(i, [2, 9]) + 1 for i in range(3)]
    before = snapshot(masks_only(data, *(resized(mask, 1.3) for mask in truth)))
    result = masklint.check(data)
    assert (result.sets[0].values, {f.rule for f in result.findings}) == (
        [1, 3, 10],
        {"stray-values", "blended-ids"},
    )
    masklint.fix(data)
    assert snapshot(data) == before


def test_smoothly_resized_instances_are_no_photos(data):
    masks = [np.rint(ndimage.zoom(cells(144) * 1.0, 1.5, order=1)).astype(np.uint16)] * 2
    assert faults(masks_only(data, *masks)) == [("blended-ids", "masks")]


@pytest.mark.parametrize("ids", [[1], [1, 2, 3]])
def test_the_advised_map_undoes_a_shift_by_one(data, ids):
    truth = [shapes(i, ids) for i in range(3)]
    (finding,) = masklint.check(masks_only(data, *(m - np.uint8(1) for m in truth))).findings
    masklint.fix(data, map=finding.details["fix_with"].removeprefix("--map "))
    assert all(np.array_equal(load(data / f"masks/{i}.png"), truth[i]) for i in range(3))
    assert (faults(data), masklint.fix(data).fixed) == ([], [])


@pytest.mark.parametrize(
    ("options", "top"), [({}, 1), ({"encoding": "0/255"}, 255), ({"kind": "binary"}, 1)]
)
def test_a_binary_mask_comes_back_from_a_colour_map(data, options, top):
    truth = [shapes(0, [1]), shapes(1, [1]), shapes(2, [0])]
    masklint.fix(masks_only(data, *(VIRIDIS[[0, -1]][mask] for mask in truth)), **options)
    assert all(np.array_equal(load(data / f"masks/{i}.png"), truth[i] * top) for i in range(3))


def test_classes_in_a_colour_map_are_numbered_in_its_order(data):
    truth = shapes(0, [1, 2])
    assert not masklint.fix(masks_only(data, VIRIDIS[[0, 3, 6]][truth][..., :3])).fixed
    masklint.fix(data, to_ids=True)
    assert np.array_equal(load(data / "masks/0.png"), truth)


def test_a_colour_map_that_was_stretched_per_file_is_not_renumbered(data):
    masks = VIRIDIS[[0, 3, 6]][shapes(0, [1, 2])], VIRIDIS[[0, 2, 4, 6]][shapes(1, [1, 2, 3])]
    before = snapshot(masks_only(data, *(mask[..., :3] for mask in masks)))
    assert faults(data) == [("stretched-levels", "masks")]
    masklint.fix(data, to_ids=True)
    assert snapshot(data) == before


def test_the_greyed_void_of_the_voc_palette_stays_void(data):
    ids = changed(shapes(0, [1, 15]), (nested(0, 2) == 1), 255)
    greys = np.zeros(256, np.uint8)
    greys[[1, 15, 255]] = 38, 147, 220
    assert masklint.check(masks_only(data, greys[ids], greys[ids])).sets[0].ignore == 220
    masklint.fix(data, to_ids=True)
    assert np.array_equal(load(data / "masks/0.png") == 255, ids == 255)


@pytest.mark.parametrize("blank_outside", [True, False])
def test_a_cut_out_is_thresholded_by_its_alpha_and_only_if_asked(data, blank_outside):
    alpha = resized(shapes(0), 1.5)
    colours = photo(alpha) * ((alpha > 0)[..., None] if blank_outside else np.uint8(1))
    before = snapshot(masks_only(data, np.dstack([colours, alpha])))
    assert "alpha" in findings(data, "channel-count")[0].message
    masklint.fix(data)
    assert snapshot(data) == before
    masklint.fix(data, kind="binary")
    assert np.array_equal(load(data / "masks/0.png"), alpha >= 128)


def test_compressed_colours_on_a_clear_ground_are_no_cut_out(data):
    ids = shapes(0, [1, 2], 192)
    colours = np.array([(0, 0, 0), (200, 30, 30), (30, 30, 200)], np.uint8)[ids]
    noisy = load(write_files(data, {"x.jpg": saved(colours, "JPEG", quality=90)}) / "x.jpg")
    masks_only(data, np.dstack([noisy, (ids > 0) * np.uint8(255)]))
    assert findings(data, "channel-count")[0].details["cause"] == "alpha"


IDS = np.stack([shapes(0, [1, 2], 48)] * 5)
LAYERS = np.stack([IDS == 1, IDS == 2], -1).astype(np.uint8)
ONE_HOT = np.eye(3, dtype=np.uint8)[IDS]
OVERLAPPING = np.stack([IDS > 0, IDS == 2], -1).astype(np.uint8)
TABLE = {
    "dataset.json": json.dumps({"labels": {"background": 0, "bone": 1, "implant": 2}}).encode()
}


def nifti(array):
    return lambda path: nibabel.save(nibabel.Nifti1Image(array, np.eye(4)), path)


def volumes(data, *masks, table=False):
    files = dict(TABLE) if table else {}
    for index, mask in enumerate(masks):
        image = np.random.default_rng(index).normal(0, 50, IDS.shape).astype(np.int16)
        files |= {f"images/{index}.nii.gz": nifti(image), f"labels/{index}.nii.gz": nifti(mask)}
    return write_files(data, files)


@pytest.mark.parametrize("planes", [LAYERS, ONE_HOT, LAYERS * np.uint8([1, 2])])
@pytest.mark.parametrize("table", [True, False])
def test_planes_that_do_not_overlap_are_merged_if_their_ids_are_known(data, planes, table):
    assert faults(volumes(data, planes, table=table)) == [("extra-axis", "0.nii.gz")]
    assert len(masklint.fix(data).fixed) == table
    masklint.fix(data, unsafe_fixes=True)
    assert np.array_equal(nibabel.load(data / "labels/0.nii.gz").get_fdata(), IDS)


@pytest.mark.parametrize("table", [True, False])
def test_planes_that_overlap_pass_unless_a_framework_needs_ids(data, table):
    before = snapshot(volumes(data, OVERLAPPING, OVERLAPPING * 0, table=table))
    assert masklint.check(data).ok != table
    masklint.fix(data, unsafe_fixes=True)
    assert snapshot(data)["labels/0.nii.gz"] == before["labels/0.nii.gz"]


@pytest.mark.parametrize(
    ("names", "ids"), [(("Implant", "bone"), (2, 1)), (("bone", "screw"), None)]
)
def test_slicer_layers_get_the_ids_of_their_names(data, names, ids):
    fields = {"kinds": ["list", "domain", "domain", "domain"]}
    for layer, name in enumerate(names):
        own = {"Name": name, "Layer": str(layer), "LabelValue": "1"}
        fields |= {f"Segment{layer}_{key}": value for key, value in own.items()}
    write_files(
        data, TABLE | {"labels/0.nrrd": lambda path: nrrd.write(str(path), LAYERS.T, fields)}
    )
    masklint.fix(data)
    voxels, header = nrrd.read(str(data / "labels/0.nrrd"))
    assert np.array_equal(voxels.T, np.array([0, *ids])[IDS] if ids else LAYERS)
    assert header["Segment0_LabelValue"] == ("2" if ids else "1")


@pytest.mark.parametrize("axis", [0, -1])
def test_many_planes_in_an_array_are_planes_and_no_volume(data, cli, axis):
    planes = np.moveaxis(np.eye(6, dtype=np.uint8)[shapes(0, [1, 5])], -1, axis)
    write_files(data, {"masks/0.npy": planes, "images/0.jpg": photo()})
    assert "an axis of 6 planes" in cli("check").out
    assert faults(data, profile="mmseg") == [("extra-axis", "0.npy")]


def test_planes_along_a_volumes_first_axis_are_named(data):
    assert faults(volumes(data, np.moveaxis(ONE_HOT, -1, 0))) == [("extra-axis", "0.nii.gz")]


@pytest.mark.parametrize("value", [4, 255])
def test_a_value_outside_dataset_json_is_an_error_in_however_many_masks(data, value):
    assert not masklint.check(volumes(data, *[np.where(IDS == 2, value, IDS)] * 3, table=True)).ok


def test_each_copy_of_a_class_table_follows_a_renumbering(data):
    table = b"Pixel Value, Class\n0, background\n5, sky\n9, road\n"
    for split in ("train", "val"):
        files = {"masks/0.png": shapes(0, [5, 9]), "images/0.jpg": photo(), "_classes.csv": table}
        write_files(data / split, files)
    masklint.fix(data, to_ids=True)
    assert {(data / split / "_classes.csv").read_bytes() for split in ("train", "val")} == {
        table.replace(b"5", b"1").replace(b"9", b"2")
    }
