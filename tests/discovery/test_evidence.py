"""Roles, pairs and sets where names, shapes and surroundings disagree."""

import json
import shutil

import nibabel
import numpy as np
import pytest

import masklint
from benchmarks.scorecard import discovery
from benchmarks.scorecard.layouts import LAYOUTS
from masklint.discovery.partners import shapes_agree
from masklint.errors import NoMasksError
from masklint.testing import write_files
from tests.discovery.test_discovery import pairs_in
from tests.drawing import changed, faults, photo, resized, rgb, shapes, sound

CHART = resized(np.uint8([[255, 255, 255], [31, 119, 180]])[shapes(0, [1], side=64)])
PROJECT = {"README.md": b"# A project", "train.py": b"print()"}


def volume(voxels):
    return lambda path: nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), path)


def scan():
    return volume(np.dstack([photo()[..., 0].astype(np.int16) * 3] * 4))


def region(seed=0, values=(1,)):
    return volume(np.dstack([shapes(seed, values)] * 4))


def sets_in(path):
    return [(found.masks, found.paired) for found in masklint.check(path).sets]


@pytest.mark.parametrize("setting", discovery.SETTINGS[1:])
@pytest.mark.parametrize("name", list(LAYOUTS)[::3])
def test_a_layout_is_found_wherever_it_lies(name, setting):
    assert discovery.score_layout(name, setting) == discovery.Score(runs=1, right=1)


@pytest.mark.parametrize(
    "files",
    [
        {"assets/mark.png": shapes(), "assets/team.jpg": photo()},
        {"logo_mask.png": shapes(), "logo.jpg": photo()},
        {"report/a.jpg": photo(), "report/a_mask.png": CHART},
        {f"codes/{n}.png": shapes(n) for n in range(4)},
        {"images/sum.gif": shapes(), "images/team.gif": photo(), "images/sum_hat.gif": photo()[:9]}
        | {f"images/{name}.gif": shapes() for name in ("union", "dice")},
        {
            f"{folder}/{n}.png": draw(n)
            for n in range(3)
            for folder, draw in (("photos", lambda n: photo()), ("deeplab_results", shapes))
        },
    ],
    ids=["lone photo", "logo", "chart", "codes", "formulas", "results"],
)
def test_a_project_s_pictures_are_no_masks(data, files):
    with pytest.raises(NoMasksError):
        masklint.check(write_files(data, PROJECT | files))


@pytest.mark.parametrize(("number", "sets"), [(2, 1), (3, 2)])
def test_three_pairs_among_figures_are_a_set(data, number, sets):
    files = {f"assets/{n}.jpg": photo() for n in range(number)}
    files |= {f"assets/{n}_mask.png": shapes(n) for n in range(number)}
    assert len(sets_in(write_files(data, files | sound(prefix="data/")))) == sets


def test_a_project_s_only_pair_is_checked(data):
    files = {"cat.jpg": photo(), "cat_mask.png": shapes()}
    assert sets_in(write_files(data, PROJECT | files)) == [(1, 1)]


def test_an_equal_shape_beats_a_closer_folder(data):
    for n in range(3):
        files = {f"a/masks/{n}.png": shapes(n), f"a/images/{n}.jpg": photo()[:40]}
        write_files(data, files | {f"b/{n}.jpg": photo()})
    assert pairs_in(data)[1]["a/masks/1.png"] == ["b/1.jpg"]


def test_plain_neighbours_pair_although_no_shape_agrees(data):
    write_files(data, sound() | {f"images/{n}.jpg": photo()[:40] for n in range(3)})
    assert {rule for rule, _ in faults(data)} == {"size-mismatch"}


@pytest.mark.parametrize(("rows", "paired"), [(40, 0), (96, 3)])
def test_distant_names_pair_only_if_shapes_agree(data, rows, paired):
    for n in range(3):
        write_files(data, {f"a/b/masks/{n}.png": shapes(n), f"c/d/{n}.jpg": photo()[:rows]})
    assert sets_in(data) == [(3, paired)]


@pytest.mark.parametrize(
    ("image", "agree"),
    [
        ((200, 300), True),
        ((300, 200), True),
        ((201, 300), True),
        ((204, 300), False),
        ((5, 200, 300), False),
    ],
)
def test_shapes_agree_by_a_common_scale(image, agree):
    assert shapes_agree((100, 150), image) == agree


def test_labels_in_a_folder_named_original(data):
    write_files(data, {f"original/{n}.png": shapes(n, [1, 2]) for n in range(3)})
    assert sets_in(data) == [(3, 0)]


def test_a_flat_image_among_photos_is_an_image(data):
    files = {f"x/{n}.jpg": photo() for n in range(3)} | {"x/3.png": rgb(shapes())}
    write_files(data, files | {f"masks/{n}.png": shapes(n) for n in range(4)})
    assert pairs_in(data)[1]["masks/3.png"] == ["x/3.png"]


def test_a_flow_field_below_the_masks_is_skipped(data):
    write_files(data, sound() | {f"masks/optical_flow/{n}.png": photo() for n in range(3)})
    assert (sets_in(data), faults(data)) == ([(3, 3)], [])


def test_a_model_s_masks_stay_predictions(data):
    write_files(data, sound() | {f"deeplab_prediction/masks/{n}.png": shapes() for n in range(3)})
    assert sets_in(data) == [(3, 3)]


def test_a_parent_s_name_does_not_decide_the_kind(data):
    write_files(data, sound(values=[1, 2], prefix="instance_segmentation/"))
    assert masklint.check(data).sets[0].kind == "classes"


@pytest.mark.parametrize(("projects", "kind", "sets"), [(9, "binary", 9), (10, "classes", 1)])
def test_a_few_numbered_folders_are_projects(data, projects, kind, sets):
    for n in range(projects):
        write_files(data, sound(2, [255] if n == 0 else [128, 255], f"p{n}/"))
    assert (masklint.check(data / "p0").sets[0].kind, len(sets_in(data))) == (kind, sets)


def test_a_neighbour_is_not_reported(data):
    write_files(data, {f"shoes-seg/{n}.png": shapes(n) for n in range(3)})
    write_files(data, {f"hats-seg/{n}.png": shapes(n, [1, 2]) for n in range(3)})
    result = masklint.check(write_files(data, {"images/team.jpg": photo()}) / "shoes-seg")
    assert ([found.name for found in result.sets], result.findings) == (["shoes-seg"], [])


def test_the_files_that_every_case_has_are_told_apart(data):
    for n in range(3):
        files = {"flair.nii": scan(), "t1.nii": scan(), "t2.nii": scan(), "tumour.nii": region(n)}
        write_files(data / f"brain_{n}", files)
    images = [f"brain_1/{name}.nii" for name in ("flair", "t1", "t2")]
    assert (pairs_in(data)[0], pairs_in(data)[1]["brain_1/tumour.nii"]) == (1, images)


def test_a_lone_scan_has_the_organs_beside_it(data):
    files = {f"scan_seg/{organ}.nii": region() for organ in ("liver", "spleen")}
    assert sets_in(write_files(data, files | {"body_ct.nii": scan()})) == [(2, 2)]


def test_masks_per_class_share_the_images_of_their_parent(data):
    write_files(data, sound() | {f"masks/fish/{n}.png": shapes(n) for n in range(3)})
    assert sets_in(data) == [(3, 3), (3, 3)]


def test_pictures_and_volumes_are_two_sets(data):
    write_files(data, {f"masks/{n}.png": shapes(n) for n in range(3)} | {"masks/a.nii": region()})
    assert sorted(sets_in(data)) == [(1, 0), (3, 0)]


@pytest.mark.parametrize(("pixels", "sets"), [(8, 2), (9, 1)])
def test_landmarks_are_not_regions(data, pixels, sets):
    points = changed(shapes() * 0, (5, slice(pixels)), 255)
    files = {"a.jpg": photo(), "b.jpg": photo(), "a_seg.png": shapes(), "b_label.png": points}
    assert len(sets_in(write_files(data, files))) == sets


def test_class_folders_are_one_set_and_negatives_are_rightly_empty(data):
    write_files(data, sound(prefix="scratch/") | sound(prefix="good/"))
    write_files(data, {f"good/masks/{n}.png": shapes() * 0 for n in range(3)})
    assert (sets_in(data), masklint.check(data).ok) == ([(6, 6)], True)
    shutil.rmtree(data / "scratch")
    assert masklint.check(data / "good").ok


@pytest.mark.parametrize(
    ("labelled", "missing"), [([0], 0), ([0, 3], 0), ([1], 10), ([0, 1, 2], 6)]
)
def test_a_video_may_be_labelled_at_key_frames(data, labelled, missing):
    for video in ("cows", "swan"):
        write_files(data, {f"frames/{video}/{n}.jpg": photo() for n in range(6)})
        write_files(data, {f"masks/{video}/{n}.png": shapes(n) for n in labelled})
    assert len(faults(data, select="missing-mask")) == missing


@pytest.mark.parametrize(("images", "errors"), [(2, 0), (3, 1)])
def test_a_few_pictures_in_images_are_not_the_masks_own(data, images, errors):
    write_files(data, {f"masks/{n}.png": shapes(n) for n in range(12)})
    write_files(data, {f"images/{name}.jpg": photo() for name in ("oak", "elm", "ash")[:images]})
    assert len(faults(data, select="nothing-paired")) == errors


def test_every_file_is_accounted_for(data, cli):
    extra = {"masks/7.mha": b"", "masks/8.mha": b"", "preds/0.png": shapes(), "notes.txt": b""}
    write_files(data, sound() | extra)
    assert json.loads(cli("check", "--output-format", "json").out)["unchecked"] == [
        {"path": "masks", "files": 2, "reason": "masklint does not read .mha"},
        {"path": "preds/0.png", "files": 1, "reason": "predictions"},
        {"path": "notes.txt", "files": 1, "reason": "not pictures"},
    ]
    text = cli("check").out
    assert ("Unchecked: 4 files" in text, "No problems found" in text) == (True, False)
    assert masklint.check(data / "masks/1.png").unchecked == []


def test_masks_in_an_unread_format_alone_are_explained(data):
    with pytest.raises(NoMasksError, match=r"does not read \.mha"):
        masklint.check(write_files(data, {"labels/1.mha": b"", "images/1.jpg": photo()}))


def test_a_class_may_be_absent_from_an_image(data):
    write_files(data, {f"images/{n}.jpg": photo() for n in range(4)})
    write_files(
        data, {f"masks/{at}/{n}.png": shapes(n) for at in ("body", "door") for n in range(4)}
    )
    (data / "masks/door/2.png").unlink()
    assert (faults(data), masklint.check(data).ok) == ([("missing-mask", "2.jpg")], True)
    (data / "masks/body/2.png").unlink()
    assert not masklint.check(data).ok


def test_one_video_s_frames_are_not_another_s(data):
    for n in range(3):
        masks = {f"{video}_mask/{n}.png": shapes(n) for video in ("dance", "tennis")}
        write_files(data, masks | {f"tennis/{n}.png": photo()})
    assert sets_in(data) == [(3, 0), (3, 3)]


def test_named_masks_without_images_are_checked_in_a_project(data):
    colours = np.uint8([[0, 0, 0], [255, 0, 0], [0, 0, 255]])
    files = {f"data/manual_av/eye_{n + 7}.png": colours[shapes(n, [1, 2])] for n in range(3)}
    files |= {"data/brain/gt.nii": region()}
    assert sorted(sets_in(write_files(data, PROJECT | files | sound()))) == [(1, 0), (3, 0), (3, 3)]


def test_splits_with_longer_names_are_one_set(data):
    write_files(data, sound(prefix="train_crop/") | sound(2, [128, 255], "test_crop/"))
    assert [found.splits for found in masklint.check(data).sets] == [{"train": 3, "test": 2}]
    assert masklint.check(data / "train_crop").sets[0].kind == "classes"


def test_nested_mask_folders_find_their_images_from_within(data):
    for n in range(3):
        write_files(data, {f"01/t00{n}.tif": photo(), f"01_GT/SEG/man_seg00{n}.tif": shapes(n)})
    assert sets_in(data / "01_GT/SEG") == sets_in(data) == [(3, 3)]


def test_one_equal_name_nearby_does_not_beat_all_names_further_off(data):
    for n in range(4):
        write_files(data, {f"train/{n}.jpg": photo(), f"mask/{n}.png": shapes(n)})
    write_files(data, {"1.jpg": photo(), "cover.jpg": photo(), "code/2.jpg": photo()})
    assert (pairs_in(data)[1]["mask/1.png"], faults(data)) == (["train/1.jpg"], [])


def test_a_picture_unlike_the_images_lacks_no_mask(data):
    files = {"a/7.nii": scan(), "a/7_seg.nii": region(), "a/fold1.png": photo()}
    for name in ("bulb", "dog"):
        files |= {f"b/{name}_img.png": photo(), f"b/{name}_trimap.png": shapes()}
    write_files(data, files | {"b/background.jpg": photo(), "b/cat_img.png": photo()})
    assert faults(data) == [("missing-mask", "cat_img.png")]


def test_a_flat_file_named_image_is_the_image_of_the_labels_beside_it(data):
    write_files(data, {f"segmentation/scene/{name}.tif": shapes() for name in ("image", "labels")})
    assert sets_in(data) == [(1, 1)]


def test_numbered_ids_are_masks_even_in_a_project(data):
    write_files(data, {f"examples/dogs/{n}.png": shapes(n, [1, 2]) for n in range(3)})
    assert sets_in(write_files(data, PROJECT)) == [(3, 0)]


def test_a_figure_among_outputs_is_no_second_set(data):
    files = {
        f"{at}/{n}.png": draw()
        for n in range(3)
        for at, draw in (("in", photo), ("output", shapes))
    }
    write_files(data, files | {"results/a.jpg": photo(), "results/a_2.png": shapes()})
    assert sets_in(data) == [(3, 3)]


def test_a_folder_named_like_the_root_is_no_counterpart(data):
    for n in range(3):
        write_files(data, {f"rock/train/{n}.jpg": photo(), f"rock/mask/{n}.png": shapes(n)})
    assert sets_in(write_files(data, {"rock/rock/cover.jpg": photo()}) / "rock") == [(3, 3)]


def test_a_class_folder_takes_the_images_that_have_its_name_as_a_prefix(data):
    files = {f"images/{prefix}{n}.jpg": photo() for prefix in ("", "cut") for n in range(3)}
    files |= {f"masks/{name}/{n}.png": shapes(n) for name in ("color", "cut") for n in range(3)}
    result = masklint.check(write_files(data, files))
    assert (sum(found.paired for found in result.sets), result.findings) == (6, [])


@pytest.mark.parametrize(("folders", "sets"), [(10, 1), (3, 3)])
def test_many_folders_of_the_same_names_are_cases_where_there_are_no_images(data, folders, sets):
    names = [f"portrait-of-{letter * 3}" for letter in "abcdefghij"[:folders]]
    files = {f"masks/{name}/{part}.png": shapes() for name in names for part in ("hair", "skin")}
    assert len(sets_in(write_files(data, files))) == sets


def test_a_split_may_be_glued_to_another_word(data):
    write_files(data, sound(prefix="traincrop/") | sound(prefix="valcrop/"))
    assert [found.splits for found in masklint.check(data).sets] == [{"train": 3, "val": 3}]


def test_a_neighbour_with_a_class_word_in_its_name_is_no_class_folder(data):
    write_files(data, sound(prefix="cells/") | sound(prefix="ok_roads/", values=[1, 2]))
    assert [found.kind for found in masklint.check(data / "cells").sets] == ["binary"]


def test_a_split_word_in_a_kind_of_mask_is_no_split(data):
    files = {}
    for stem in ("train/a1", "train/a2", "val/b1", "val/b2"):
        files[f"images/{stem}.jpg"] = photo()
        files |= {
            f"gt/{stem}_{kind}.png": shapes(0, [1, 2]) for kind in ("labelIds", "labelTrainIds")
        }
    assert sets_in(write_files(data, files)) == [(4, 4), (4, 4)]


def test_a_scan_whose_name_extends_anothers_is_an_image(data):
    files = {"T1": scan(), "T1CE": scan(), "T2": scan(), "mask": region()}
    write_files(data, {f"10labels_example/{name}.nii.gz": own for name, own in files.items()})
    assert masklint.check(data).ok


@pytest.mark.parametrize("with_masks", [True, False])
def test_photos_in_gt_are_another_tasks_if_the_masks_lie_elsewhere(data, with_masks):
    files = {f"upscaler/{folder}/{n}.png": photo() for folder in ("gt", "input") for n in range(3)}
    write_files(data, files | (sound(prefix="roads/") if with_masks else {}))
    assert masklint.check(data).ok == with_masks


def test_a_guessed_picture_beside_a_known_set_cannot_fail_the_run(data):
    stray = {
        "backdrops/1_seg.png": rgb(shapes()),
        "backdrops/1.jpg": photo(),
        "backdrops/README.md": b"",
    }
    assert not masklint.check(write_files(data, stray)).ok
    assert masklint.check(write_files(data, sound(prefix="roads/"))).ok
