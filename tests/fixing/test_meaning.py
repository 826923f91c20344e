"""A value keeps its meaning: ids stay ids, and whatever names a value follows a renumbering."""

import json
import shutil

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from skimage.morphology import dilation

import masklint
from masklint.testing import write_files
from tests.drawing import (
    changed,
    faults,
    load,
    masks_only,
    resized,
    rgb,
    saved,
    shapes,
    snapshot,
    sound,
)
from tests.fixing.test_geometry import geotiff

THREE, IDS = shapes(0, [128, 255]), shapes(0, [1, 2])


def values(path):
    return np.unique(load(path)).tolist()


@pytest.mark.parametrize(("value", "after"), [(2, 2), (63, 63), (64, 1), (237, 1), (255, 1)])
def test_a_small_lone_value_is_an_id(data, value, after):
    masklint.fix(masks_only(data, shapes(0, [value])))
    assert values(data / "masks/0.png") == [0, after]
    assert masklint.clean_array(shapes(0, [value])).max() == after


@pytest.mark.parametrize("option", [{"kind": "binary"}, {"map": "5:1"}, {"encoding": "0/1"}])
def test_unless_the_user_says_otherwise(data, option):
    masklint.fix(masks_only(data, shapes(0, [5])), **option)
    assert values(data / "masks/0.png") == [0, 1]


@pytest.mark.parametrize("path", [".", "cut", "hole/masks"])
@pytest.mark.parametrize("option", [{}, {"to_ids": True}])
def test_sister_folders_with_other_values_make_it_an_id(data, path, option):
    files = sound(2, [253], "cut/") | sound(2, [254], "hole/") | sound(2, [255], "stain/")
    before = snapshot(write_files(data, files))
    masklint.fix(path, **option)
    masklint.fix("stain", **option)
    assert snapshot(data) == before


def test_sister_folders_with_usual_encodings_do_not(data):
    masklint.fix(write_files(data, sound(2, [1], "cut/") | sound(2, [255], "hole/")))
    assert values(data / "hole/masks/0.png") == [0, 1]


def test_a_colour_per_folder_stays(data):
    files = {
        f"{name}/masks/0.png": np.uint8([(0, 0, 0), colour])[shapes(0, [1])]
        for name, colour in (("cat", (200, 0, 0)), ("dog", (0, 200, 0)))
    }
    before = snapshot(write_files(data, files))
    masklint.fix("cat")
    assert snapshot(data) == before


def test_a_class_table_above_makes_it_an_id(data):
    table = b"Pixel Value,Class\n0,background\n100,fox\n200,wolf\n"
    before = snapshot(write_files(data, sound(2, [200], "all/wolf/") | {"_classes.csv": table}))
    masklint.fix("all/wolf")
    assert snapshot(data) == before


@pytest.mark.parametrize("tiles", [1, 5])
def test_no_data_along_the_border_does_not_become_foreground(data, tiles):
    band = changed(np.zeros((96, 96), np.uint8), np.s_[:, 70:], 255)
    before = snapshot(masks_only(data, *[band] * tiles, shapes(0, [1]), shapes(1, [1])))
    assert len(masklint.fix(data).refused) == tiles
    assert snapshot(data) == before


@pytest.mark.parametrize("first", [[1], [1, 2]])
def test_what_init_wrote_is_no_consent(data, cli, first):
    masks_only(data, shapes(0, first), shapes(1, first))
    cli("init")
    before = snapshot(write_files(data, {"masks/9.png": changed(shapes(0, first), (90, 5), 3)}))
    assert (cli("fix").status, snapshot(data)) == (1, before)


def test_classes_that_the_user_typed_are(data):
    masks_only(data, changed(IDS, (90, 5), 77))
    masklint.fix(write_files(data, {"masklint.toml": b"classes = [0, 1, 2]"}))
    assert np.array_equal(load(data / "masks/0.png"), IDS)


def test_init_refuses_when_it_can_read_no_mask(data, cli):
    masks_only(data, b"version https://git-lfs.github.com/spec/v1\n")
    outcome = cli("init")
    assert (outcome.status, "git lfs pull" in outcome.err) == (2, True)
    assert not (data / "masklint.toml").exists()


def test_init_does_not_declare_a_guess(data, cli):
    before = snapshot(write_files(data, {f"art/{n}.png": shapes(n) for n in range(3)}))
    cli("init")
    cli("fix")
    assert snapshot(data)["art/0.png"] == before["art/0.png"]


def test_a_class_that_most_noisy_masks_show_protects_the_others(data):
    dotted = [changed(shapes(n), np.s_[84:87, 10:13], 128) for n in range(2)]
    before = snapshot(masks_only(data, *map(resized, [*dotted, shapes(3)])))
    assert "most noisy masks" in masklint.fix(data).refused[2].reason
    assert snapshot(data) == before


TABLES = {
    "labelmap.txt": (
        b"# label:color_rgb\r\nleaf:0,0,0::\r\nroot:0,200,0::\r\nbackground:255,255,255::",
        b"# label:color_rgb\r\nbackground:255,255,255::\r\nleaf:0,0,0::\r\nroot:0,200,0::",
    ),
    "class_dict.csv": (
        b"name,r,g,b\nleaf,0,0,0\nroot,1,199,0\nVoid,255,255,255\n",
        b"name,r,g,b\nVoid,255,255,255\nleaf,0,0,0\nroot,1,199,0\n",
    ),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("option", [{"to_ids": True}, {"profile": "mmseg"}])
def test_the_background_becomes_0_wherever_it_is_listed(data, name, option):
    masks_only(data, np.uint8([(255, 255, 255), (0, 0, 0), (0, 200, 0)])[IDS])
    before = snapshot(write_files(data, {name: TABLES[name][0]}))
    masklint.fix(data, **option)
    assert np.array_equal(load(data / "masks/0.png"), IDS)
    assert (data / name).read_bytes() == TABLES[name][1]
    assert masklint.check(data).sets[0].names["1"] == "leaf"
    masklint.undo(data / "masks")
    assert snapshot(data) == before


def test_ids_in_tables_follow(data):
    labels = {"background": 0, "whole": [2, 4], "core": 4, "ignore": 9}
    table = json.dumps({"labels": labels, "regions_class_order": [2, 4], "name": "é"})
    masks_only(data, shapes(0, [2, 4, 9]))
    masklint.fix(write_files(data, {"dataset.json": table.encode()}), profile="nnunet")
    assert json.loads((data / "dataset.json").read_text("utf-8")) == {
        "labels": {"background": 0, "whole": [1, 2], "core": 2, "ignore": 3},
        "regions_class_order": [1, 2],
        "name": "é",
    }
    assert np.array_equal(load(data / "masks/0.png"), shapes(0, [1, 2, 3]))


def test_a_map_that_the_table_cannot_follow_is_refused(data, cli):
    before = snapshot(write_files(masks_only(data, IDS), {"class_names.txt": b"bg\ncat\ndog\n"}))
    outcome = cli("fix", "--map", "0:0,1:1,2:1")
    assert (outcome.status, "class_names.txt" in outcome.out, snapshot(data)) == (1, True, before)
    masklint.fix(data, map="0:0,1:2,2:1")
    assert (data / "class_names.txt").read_text() == "bg\ndog\ncat\n"


def test_a_table_that_other_masks_use_is_not_renumbered_for_some(data):
    files = sound(2, [2, 4], "north/") | sound(2, [2, 4], "south/")
    before = snapshot(write_files(data, files | {"_classes.csv": b"id,name\n0,bg\n2,a\n4,b\n"}))
    assert masklint.fix("north", to_ids=True).sets[0].blocked
    assert snapshot(data) == before
    masklint.fix(data, to_ids=True)
    assert (data / "_classes.csv").read_text() == "id,name\n0,bg\n1,a\n2,b\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("masklint.toml", '# ours\n[sets.masks]\nclasses = { 0 = "bg", 128 = "a", 255 = "b" }\n'),
        ("setup.cfg", "[masklint]\nignore = area-outlier\nclasses = 0:bg, 128:a, 255:b\n"),
    ],
)
def test_the_config_follows(data, name, text):
    before = snapshot(write_files(masks_only(data, THREE), {name: text.encode()}))
    assert masklint.fix(data, to_ids=True).remaining == []
    assert masklint.check(data).sets[0].names == {"0": "bg", "1": "a", "2": "b"}
    masklint.undo(data)
    assert snapshot(data) == before


@pytest.mark.parametrize("option", [{"to_ids": True}, {"profile": "mmseg"}, {"map": "1:1,2:2"}])
def test_near_whole_floats_are_rounded_not_cut(data, option):
    drifts = ([0, 0.996, 2.0000001], [0, 1.004, 1.99999])
    masklint.fix(
        masks_only(data, *(np.array(own)[IDS] for own in drifts), extension="npy"), **option
    )
    ending = "png" if "profile" in option else "npy"
    assert all(np.array_equal(load(data / f"masks/{n}.{ending}"), IDS) for n in range(2))


def test_nodata_follows(data):
    (data / "masks").mkdir()
    geotiff("masks/a.tif", changed(shapes(0, [100, 200]), np.s_[:9], 150), nodata=150)
    masklint.fix(data, profile="mmseg")
    with tifffile.TiffFile("masks/a.tif") as tiff:
        assert (tiff.pages[0].nodata, np.unique(tiff.asarray()).tolist()) == (255, [0, 1, 2, 255])


def test_slicers_label_values_follow(data):
    (data / "masks").mkdir()
    fields = {"Segment0_LabelValue": "7", "Segment1_LabelValue": "3", "Segment0_Name": "bone"}
    nrrd.write("masks/a.seg.nrrd", np.dstack([shapes(0, [3, 7])] * 5), fields)
    masklint.fix(data, to_ids=True)
    voxels, after = nrrd.read("masks/a.seg.nrrd")
    assert np.array_equal(voxels[..., 0], IDS)
    assert (after["Segment0_LabelValue"], after["Segment1_LabelValue"]) == ("2", "1")


def test_near_whole_voxels_become_foreground(data):
    (data / "masks").mkdir()
    voxels = np.dstack([shapes(0, [1]) * np.float32(0.996)] * 5)
    nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), "masks/a.nii")
    masklint.fix(data)
    assert np.array_equal(nibabel.load("masks/a.nii").dataobj, voxels > 0)


def test_a_world_file_keeps_its_raster(data):
    masklint.fix(
        write_files(data, {"masks/a.tif": shapes(), "masks/a.tfw": b"1\n0\n0\n-1\n0\n0\n"})
    )
    assert (sorted(snapshot(data)), values(data / "masks/a.tif")) == (
        ["masks/a.tfw", "masks/a.tif"],
        [0, 1],
    )


@pytest.mark.parametrize("name", ["a.tif.ovr", "a.tif.aux.xml"])
def test_a_sidecar_of_the_old_values_stops_the_change(data, name):
    before = snapshot(
        write_files(data, {"masks/a.tif": shapes(), f"masks/{name}": b"<PAMRasterBand>"})
    )
    assert name in masklint.fix(data).refused[0].reason
    assert snapshot(data) == before


def test_palette_files_among_rgb_files_are_read_by_colour(data):
    colours = np.uint8([(0, 0, 0), (200, 0, 0), (0, 0, 200)])
    shuffled = saved(np.uint8([2, 0, 1])[IDS], palette=colours[[1, 2, 0]].ravel().tolist())
    masks_only(data, shuffled, colours[IDS], colours[IDS])
    assert faults(data) == [("mixed-encoding", "0.png")]
    masklint.fix(data, to_ids=True)
    assert np.array_equal(load(data / "masks/0.png"), load(data / "masks/1.png"))


@pytest.mark.parametrize(
    ("levels", "reason"),
    [(([127, 255], [85, 170, 255]), "differ from"), (([127, 255], [128, 255]), "If it means 127")],
)
def test_levels_that_differ_from_file_to_file_are_not_renumbered(data, cli, levels, reason):
    before = snapshot(masks_only(data, *(shapes(0, own) for own in levels)))
    outcome = cli("fix", "--to-ids")
    assert (outcome.status, reason in outcome.out, snapshot(data)) == (1, True, before)


@pytest.mark.parametrize("first", [{"to_ids": True}, {"map": "0:0,128:1,255:2"}])
@pytest.mark.parametrize("repeat", [True, False])
@pytest.mark.parametrize("restored", [1, 2])
def test_a_map_applies_to_later_and_restored_files_in_any_clone(data, first, repeat, restored):
    masklint.fix(masks_only(data, THREE, THREE), **first)
    shutil.rmtree(data / ".masklint")
    write_files(masks_only(data, *[THREE] * restored), {"masks/9.png": rgb(shapes(0, [255]))})
    masklint.fix(data, **(first if repeat else {}))
    assert [values(data / f"masks/{n}.png") for n in (0, 1, 9)] == [[0, 1, 2], [0, 1, 2], [0, 2]]


def test_after_a_swap_the_originals_tell_which_files_are_restored(data):
    masklint.fix(masks_only(data, IDS, shapes(1, [1, 2])), map="1:2,2:1")
    write_files(masks_only(data, IDS), {"masks/9.png": shapes(9, [1, 2])})
    result = masklint.fix(data)
    assert ([f.path for f in result.fixed], [r.path for r in result.refused]) == (
        ["masks/0.png"],
        ["masks/9.png"],
    )
    assert np.array_equal(load(data / "masks/0.png"), shapes(0, [2, 1]))


def test_two_maps_in_turn_add_up(data):
    masklint.fix(masks_only(data, THREE), to_ids=True)
    for _ in range(2):
        masklint.fix(data, map="1:2,2:1")
    masklint.fix(write_files(data, {"masks/9.png": THREE}))
    assert all(np.array_equal(load(data / f"masks/{n}.png"), shapes(0, [2, 1])) for n in (0, 9))


@pytest.mark.parametrize("damage", ["jpeg", "resized"])
def test_a_declared_hairline_rim_is_recovered_or_refused(data, damage):
    truth = changed(shapes(), (shapes() == 0) & (dilation(shapes()) > 0), 128)
    stored = saved(truth, "JPEG", quality=95) if damage == "jpeg" else resized(truth, 0.7)
    before = snapshot(masks_only(data, stored))
    result = masklint.fix(data, classes="0,128,255")
    if damage == "jpeg":
        assert np.array_equal(load(data / "masks/0.png"), truth)
    else:
        assert ("too thin" in result.refused[0].reason, snapshot(data)) == (True, before)


def test_near_whole_floats_follow_their_table(data):
    masks_only(data, shapes(0, [1, 3, 5]) * np.float32(0.9999999), extension="npy")
    table = b"id,name\n0,bg\n1,liver\n2,kidney\n3,spleen\n5,tumour\n"
    masklint.fix(write_files(data, {"_classes.csv": table}), to_ids=True)
    assert np.array_equal(load(data / "masks/0.npy"), shapes(0, [1, 3, 4]))
    assert (data / "_classes.csv").read_bytes() == table.replace(b"5,", b"4,")


def test_a_value_that_the_table_lacks_does_not_get_anothers_name(data):
    masks_only(data, shapes(0, [1, 7]))
    before = snapshot(write_files(data, {"class_names.txt": b"bg\nliver\nkidney\n"}))
    assert "does not list 7" in masklint.fix(data, to_ids=True).notes[0]
    assert snapshot(data) == before


def test_a_setting_that_sets_share_is_not_changed_for_one(data):
    files = sound(2, [1, 2], "north/") | sound(2, [1, 2], "south/")
    write_files(data, files | {"masklint.toml": b'classes = { 0 = "bg", 1 = "a", 2 = "b" }\n'})
    masklint.fix("north", map="1:2,2:1")
    assert [found.names["1"] for found in masklint.check(data).sets] == ["b", "a"]


@pytest.mark.parametrize(
    ("name", "text", "crack"),
    [
        ("labelmap.txt", b"background:255,255,255::\ncrack:0,0,0::\n", 0),
        ("labelmap.txt", b"a crack:255,255,255::\nbackground:0,0,0::\n", 255),
        ("labelmap.txt", b"background:0,0,0::\ncrack:255,255,255::\n", 255),
        ("_classes.csv", b"id,name\n255,background\n0,crack\n", 0),
    ],
)
def test_black_and_white_follow_their_table(data, name, text, crack):
    masks_only(data, rgb(shapes() if crack else 255 - shapes()))
    masklint.fix(write_files(data, {name: text}), to_ids=True)
    assert np.array_equal(load(data / "masks/0.png"), shapes(0, [1]))
    assert masklint.check(data).sets[0].names["0"] == "background"


def test_a_later_file_with_old_values_fails_a_check_and_can_extend_the_map(data):
    masklint.fix(masks_only(data, THREE), to_ids=True)
    write_files(data, {"masks/9.png": shapes(0, [128, 255, 200])})
    assert faults(data) == [("mixed-encoding", "9.png")]
    assert "--map 0:0,128:1,255:2,..." in masklint.fix(data).refused[0].reason
    assert masklint.fix(data, map="0:0,128:1,255:2,200:3").remaining == []
    assert np.array_equal(load(data / "masks/9.png"), shapes(0, [1, 2, 3]))


def test_a_file_that_may_lack_a_swap_is_named(data):
    masklint.fix(masks_only(data, IDS), map="1:2,2:1")
    assert "9.png" in masklint.fix(write_files(data, {"masks/9.png": shapes(9, [1, 2])})).notes[0]
