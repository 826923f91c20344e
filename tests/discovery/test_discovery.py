import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import masklint
from benchmarks.scorecard.layouts import LAYOUTS, NUMBERS, expected_pairs, is_photo, spell
from masklint.api.options import run_with
from masklint.testing import write_files
from tests.drawing import faults, photo, rgb, saved, shapes, sound


def build(folder, name, numbers=NUMBERS):
    images, masks, others, _ = LAYOUTS[name]
    for number in numbers:
        files = {path: photo() for path in spell(images, number)}
        files |= {path: shapes(int(number)) for path in spell(masks, number)}
        for path in spell(others, number):
            files[path] = photo() if is_photo(path) else shapes()
        write_files(folder, files)


def pairs_in(folder, **options):
    with run_with(folder, options, rules=False) as run:
        sets = [found for layout in run.discover().layouts for found in layout.sets]

    def short(path):
        return Path(os.path.relpath(path, folder)).as_posix()

    return len(sets), {
        short(m): sorted(map(short, own)) for s in sets for m, own in s.pairs.items()
    }


def pairing_faults(path):
    return faults(path, select="missing-mask,missing-image,ambiguous-pair,not-a-mask")


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(data, name):
    build(data, name)
    assert pairs_in(data) == expected_pairs(name)
    assert pairing_faults(data) == []


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("side", [0, 1], ids=["image", "mask"])
def test_a_lost_partner_is_found(data, name, side):
    build(data, name)
    for path in spell(LAYOUTS[name][side], "10"):
        (data / path).unlink()
    rule = ("missing-image", "missing-mask")[side]
    left = spell(LAYOUTS[name][1 - side], "10")
    assert pairing_faults(data) == sorted((rule, os.path.basename(path)) for path in left)


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_file_named_alone_is_judged_as_in_a_full_run(data, name):
    build(data, name)
    mask = spell(LAYOUTS[name][1], "10")[0]
    write_files(data, {mask: np.zeros((40, 40), np.uint8)})
    whole = [finding for finding in masklint.check(data).findings if finding.path == mask]
    assert {"size-mismatch", "empty-mask"} <= {finding.rule for finding in whole}
    assert masklint.check(data / mask).findings == whole


@given(
    st.sampled_from(
        ["parallel", "suffix", "prefix", "dots", "unknown suffix", "nnunet", "cityscapes"]
    ),
    st.sets(st.integers(0, 1200).map(str), min_size=1, max_size=6),
)
def test_pairing_holds_for_any_numbering(name, numbers):
    with tempfile.TemporaryDirectory() as scratch:
        build(folder := Path(scratch, "data"), name, numbers)
        assert pairs_in(folder) == expected_pairs(name, numbers)


def test_splits_are_one_set(data):
    write_files(
        data, sound(prefix="train/") | sound(2, prefix="valid/") | {"test/images/0.jpg": photo()}
    )
    result = masklint.check(data)
    assert [(found.masks, found.splits) for found in result.sets] == [(5, {"train": 3, "val": 2})]
    assert (result.ok, result.notes) == (True, ["test/images: 1 image with no masks"])


def test_two_datasets_keep_their_own_schemes(data):
    write_files(data, sound(prefix="roads/") | sound(values=[1], prefix="cells/"))
    assert [found.values for found in masklint.check(data).sets] == [[0, 1], [0, 255]]
    assert [found.name for found in masklint.check(data / "roads").sets] == ["masks"]


@pytest.mark.parametrize("names", [("v1", "v2", "v3"), ("2016", "2017", "2018"), ("u8", "u16")])
def test_versions_are_not_cases(data, names):
    for name in names:
        write_files(data, sound(values=[255] if name == names[0] else [1, 2], prefix=f"{name}/"))
    assert len(masklint.check(data).sets) == len(names)
    assert masklint.check(data / names[0]).sets[0].kind == "binary"


@pytest.mark.parametrize(
    "names, number", [(("tmpa1b2c3d4", "tmpx9y8z7w6"), 1), (("3fa85f64c1", "9bd07e12aa"), 3)]
)
def test_temporary_folders_and_snapshots_are_not_cases_of_one_dataset(data, names, number):
    write_files(data, sound(number, prefix=f"{names[0]}/"))
    write_files(data, sound(number, values=[1, 2], prefix=f"{names[1]}/"))
    assert masklint.check(data / names[0]).sets[0].values == [0, 255]


def test_a_mistyped_name_is_pointed_out(data):
    write_files(data, {f"images/{name}.jpg": photo() for name in ("oak", "elm", "ash", "birch")})
    write_files(data, {f"masks/{name}.png": shapes() for name in ("oak", "elm", "ash", "brich")})
    findings = masklint.check(data, select="missing-mask").findings
    assert [finding.message for finding in findings] == ["no mask; the nearest name is brich.png"]


def test_a_name_that_every_case_has_is_no_hint(data):
    write_files(data, {f"case_{n}/image.png": photo() for n in range(5)})
    write_files(data, {f"case_{n}/mask.png": shapes(n) for n in range(4)})
    assert [finding.message for finding in masklint.check(data).findings] == ["no mask"]


def test_a_lost_image_is_not_replaced_from_a_further_folder(data):
    write_files(data, sound() | {f"images_small/{n}.jpg": photo() for n in range(3)})
    (data / "images/1.jpg").unlink()
    assert faults(data) == [("missing-image", "1.png")]


def test_a_split_named_alone_has_its_sets_scheme(data):
    write_files(data, sound(values=[128, 255], prefix="train/") | sound(prefix="val/"))
    assert masklint.check(data / "val" / "masks").sets[0].kind == "classes"


def test_a_repeated_name_is_not_borrowed_from_another_sequence(data):
    for name in ("cows", "swan"):
        write_files(data, {f"JPEGImages/{name}/{n}.jpg": photo() for n in range(3)})
        write_files(data, {f"Annotations/{name}/{n}.png": shapes(n) for n in range(3)})
    (data / "JPEGImages/cows/1.jpg").unlink()
    assert [f.path for f in masklint.check(data).findings] == ["Annotations/cows/1.png"]


def test_an_augmented_mask_does_not_pass_as_a_second_mask(data):
    names = ("7", "7_1", "8", "8_1")
    write_files(data, {f"masks/{name}.png": shapes() for name in names})
    write_files(data, {f"images/{name}.jpg": photo() for name in names if name != "7_1"})
    assert faults(data) == [("missing-image", "7_1.png")]


def test_a_16_bit_scan_with_a_wide_blank_margin_is_an_image(data):
    for number in range(3):
        scan = np.pad(photo()[..., 0] * np.uint16(4), 70)
        write_files(data, {f"a/{number}.png": scan, f"b/{number}.png": np.pad(shapes(number), 70)})
    assert pairs_in(data) == (1, {f"b/{n}.png": [f"a/{n}.png"] for n in range(3)})


@pytest.mark.parametrize("pattern", ["masks/1.png", "set/masks/1.png", "*/1.jpg"])
def test_excluding_a_file_does_not_orphan_its_partner(data, pattern):
    write_files(data, sound(prefix="set/"))
    result = masklint.check("set", exclude=pattern)
    assert (result.findings, result.sets[0].paired) == ([], 2)


def test_drawn_images_are_told_from_masks_by_their_colour(data):
    for n in range(3):
        write_files(
            data,
            {
                f"x/{n}.png": np.uint8([[9, 90, 9], [200, 9, 9]])[shapes(n, [1])],
                f"y/{n}.png": shapes(n),
            },
        )
    assert pairs_in(data) == (1, {f"y/{n}.png": [f"x/{n}.png"] for n in range(3)})


def test_litter_is_skipped(data):
    litter = [
        "masks/._0.png",
        "masks/.ipynb_checkpoints/0.png",
        "__MACOSX/masks/0.png",
        "masks/Thumbs.db",
    ]
    write_files(data, sound() | dict.fromkeys(litter, b"junk"))
    assert faults(data) == []


def test_accents_match_however_they_are_encoded(data):
    write_files(data, {"images/caf\u00e9.jpg": photo(), "masks/cafe\u0301.png": shapes()})
    assert masklint.check(data).sets[0].paired == 1


def test_options_override_discovery(data):
    write_files(data, sound() | {f"predictions/{n}.png": rgb(shapes(n)) for n in range(3)})
    assert [rule for rule, _ in faults(data, masks="predictions")] == ["channel-count"] * 3
    write_files(data, {f"small/{n}.jpg": photo()[:50] for n in range(3)})
    assert [rule for rule, _ in faults(data, images="small/*.jpg")] == ["size-mismatch"] * 3
    assert masklint.check(data, exclude="1.*").sets[0].masks == 2


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({}, "no pictures"),
        ({"a/0.jpg": photo()}, "--masks FOLDER"),
        ({"images/0.jpg": photo(), "predictions/0.png": shapes()}, "taken for predictions"),
        ({"docs/logo.png": shapes()}, "--masks FOLDER"),
        ({"a.json": b'{"images": [], "annotations": [{"segmentation": []}]}'}, "pycocotools"),
        ({"a.json": b'{"shapes": [{"shape_type": "polygon"}]}'}, "labelme2voc"),
        ({"labels/a.txt": b"0 0.1 0.2 0.3 0.4 0.5 0.6\n"}, "YOLO polygons"),
        ({"train.csv": b"ImageId,EncodedPixels\na.jpg,1 3 10 5\n"}, "run-length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_masks_is_exit_2_with_a_way_forward(data, cli, files, says):
    outcome = cli("check", write_files(data, files))
    assert outcome.status == 2
    assert says in outcome.err


def test_label_studio_files_are_explained(data, cli):
    write_files(data, {f"task-{n}-annotation-{n}-by-1-tag-Car-0.png": shapes(n) for n in range(3)})
    assert "Label Studio" in cli("check").err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pairs.txt", "a/x 1.jpg b/one.png\na/x 2.jpg b/two.png\n"),
        ("pairs.csv", "id,mask,image\n1,b/one.png,a/x 1.jpg\n2,b/two.png,a/x 2.jpg\n"),
        (
            "pairs.csv",
            '\ufeffMy list;\r\nimage;label\r\n"a\\x 1.jpg";b\\one.png\r\n'
            ";\r\n./a/x 2.jpg; b/two.png",
        ),
        ("lists/pairs.txt", "/a/x 1.jpg\t/b/one.png\n/a/x 2.jpg\t/b/two.png\n"),
    ],
)
def test_a_list_defines_pairs(data, name, text):
    write_files(
        data,
        {"a/x 1.jpg": photo(), "a/x 2.jpg": photo(), "b/one.png": shapes(), "b/two.png": shapes(1)},
    )
    write_files(data, {name: text.encode()})
    assert pairs_in(data, pairs=name) == (
        1,
        {"b/one.png": ["a/x 1.jpg"], "b/two.png": ["a/x 2.jpg"]},
    )


def test_dead_entries_of_a_pairs_list(data):
    lines = [
        "0.jpg masks/0.png",
        "1.jpg masks/gone.png",
        "gone.jpg masks/2.png",
        "x.jpg masks/x.png",
    ]
    write_files(
        data, sound() | {"pairs.txt": "".join(f"images/{line}\n" for line in lines).encode()}
    )
    assert faults(data, pairs="pairs.txt") == [
        ("dead-entry", "pairs.txt"),
        ("missing-image", "2.png"),
        ("missing-mask", "1.jpg"),
    ]


def test_split_lists_feed_the_leakage_check(data):
    files = sound(4) | {"a.txt": b"0\n1\n2\n", "b.txt": b"images/2.jpg masks/2.png\nimages/3.jpg\n"}
    files["images/3.jpg"] = files["images/0.jpg"] = saved(photo(), "JPEG")
    found = faults(write_files(data, files), splits={"train": "a.txt", "val": "b.txt"})
    assert found == [("split-leakage", "2.jpg"), ("split-leakage", "3.jpg")]


def test_a_split_list_may_be_a_table_with_a_title(data):
    write_files(data, sound() | {"a.csv": b"My split,\nsite,id\nx,0\ny,2\n"})
    result = masklint.check(data, splits={"train": "a.csv"})
    assert (result.findings, result.sets[0].splits) == ([], {"train": 2})


def test_vocs_lists_are_found_alone(data):
    write_files(data, {f"JPEGImages/{n}.jpg": photo() for n in range(6)})
    write_files(data, {f"SegmentationClass/{n}.png": shapes(n) for n in range(3)})
    lists = {"train": b"0\n1\n", "val": b"2\n3\n", "trainval": b"0\n1\n2\n3\n"}
    write_files(data, {f"ImageSets/Segmentation/{name}.txt": text for name, text in lists.items()})
    write_files(data, {"ImageSets/Main/train.txt": b"4\n5\n"})
    assert masklint.check(data).sets[0].splits == {"train": 2, "val": 1}
    assert faults(data) == [("missing-mask", "3.jpg")]
