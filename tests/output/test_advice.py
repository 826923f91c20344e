"""What `check` says after its findings, and that `fix` then does as much."""

import re
import shlex

import numpy as np
import pytest
from PIL import Image

import masklint
from masklint.testing import write_files
from tests.drawing import changed, faults, masks_only, photo, resized, rgb, saved, shapes, sound


def prose(outcome):
    return " ".join(outcome.out.split())


COLOURS = np.array([(0, 0, 0), (200, 30, 30), (30, 30, 200)], np.uint8)
LOADING = {
    "255": (shapes(), "255 is no class id"),
    "a lone id": (shapes(0, [5]), "5 is no class id"),
    "1-bit": (saved(shapes() > 0), "true and false"),
    "from 1": (shapes(0, [1, 2]) + 1, "start at 1"),
    "gaps": (shapes(0, [1, 4]), "gaps"),
    "levels": (shapes(0, [128, 255]), "levels 0, 128, 255"),
    "above 255": (shapes(0, [1, 3]) * np.uint16(200), "above 255"),
    "colours": (COLOURS[shapes(0, [1, 2])], "RGB colours"),
}


@pytest.mark.parametrize("name", LOADING)
def test_a_clean_run_says_how_values_load_and_its_command_converts_them(data, cli, name):
    mask, words = LOADING[name]
    masks_only(data, mask)
    said = prose(cli("check"))
    assert words in said
    cli(*shlex.split(re.search(r"`masklint (fix.*?)`", said)[1]))
    after = prose(cli("check"))
    assert "masklint fix" not in after
    assert "the ids 0 to 2" in after or "% is foreground" in after


def test_a_palette_is_mentioned(data, cli):
    masks_only(data, saved(shapes(0, [1, 2]), palette=COLOURS.tobytes()))
    assert "OpenCV its colours" in prose(cli("check"))


def test_masks_that_look_black_are_said_to_hold_foreground_even_beside_errors(data, cli):
    masks_only(data, rgb(changed(np.zeros((20, 20), np.uint8), np.s_[5:15, 5:15], 1)))
    assert "not empty: 25% is foreground" in prose(cli("check"))


def test_deep_is_suggested_until_it_is_run(data, cli):
    write_files(data, sound())
    assert ["--deep" in cli("check", *flag).out for flag in ([], ["--deep"])] == [True, False]


@pytest.mark.parametrize(
    ("masks", "images", "beside", "profile"),
    [
        ("labelsTr", "imagesTr", "x.txt", "nnunet"),
        ("ann_dir/train", "img_dir/train", "x.txt", "mmseg"),
        ("masks/train", "images/train", "data.yaml", "ultralytics"),
        ("masks/train", "images/train", "x.txt", None),
    ],
)
def test_a_frameworks_layout_suggests_its_profile(data, cli, masks, images, beside, profile):
    write_files(data, {f"{masks}/1.png": shapes(0, [1]), f"{images}/1.png": photo(), beside: b""})
    assert re.findall(r"--profile (\w+)", cli("check").out) == [profile] * bool(profile)
    assert "--profile" not in cli("check", "--profile", "smp").out


def twice_the_size(number):
    files = sound(number)
    return files | {p: resized(m, 2, Image.NEAREST) for p, m in files.items() if "masks" in p}


WAYS_ON = {
    "--unsafe-fixes": twice_the_size(3),
    "--kind binary": sound() | {"masks/0.png": changed(shapes(), (2, 2), 77)},
    "--map": sound(4, [127, 255]) | {"masks/0.png": shapes(0, [128, 255])},
    "--classes": sound(values=[128, 255]) | {"masks/0.png": changed(shapes(0, [128]), (2, 2), 77)},
}


@pytest.mark.parametrize("option", WAYS_ON)
def test_an_option_that_fixes_all_is_named_and_does(data, cli, option):
    write_files(data, WAYS_ON[option])
    said = cli("check").out
    assert f"(all fixable with {option})" in said
    assert cli("fix", *shlex.split(re.search(r"masklint fix --dry-run (.*)", said)[1])).status == 0


def test_a_resize_is_called_one(data, cli):
    write_files(data, twice_the_size(3))
    said = cli("fix", "--unsafe-fixes").out
    assert ("resized to 96x96" in said, "0 pixels" in said) == (True, False)


def test_what_the_planner_refuses_is_not_called_fixable(data):
    files = {"masks/0.jpg": shapes(), "masks/0.png": shapes(), "masks/1.jpg": shapes(1)}
    found = masklint.check(write_files(data, files), select="jpeg-artefacts").findings
    assert [f.fixable for f in found] == [False, True]
    assert "is taken" in found[0].details["not_fixable"]


@pytest.mark.parametrize("setting", ['encoding = "0/255"', "keep-names = true"])
def test_a_setting_that_is_in_force_is_not_advised(data, cli, setting):
    write_files(data, sound(extension="jpg"))
    flag = f"--{setting.split()[0]}"
    assert flag in cli("check").out
    (data / "masklint.toml").write_text(setting)
    assert flag not in cli("check").out


def with_empty(empty, number):
    return sound(number) | {f"masks/{i}.png": shapes(0, [0]) for i in range(empty)}


@pytest.mark.parametrize(
    ("files", "findings"),
    [
        (with_empty(12, 30), 1),
        (with_empty(11, 30), 11),
        (with_empty(12, 45), 12),
        (twice_the_size(10), 1),
        (twice_the_size(9), 9),
    ],
)
def test_many_findings_that_say_the_same_are_one(data, files, findings):
    assert len(faults(write_files(data, files))) == findings


@pytest.mark.parametrize("files", [with_empty(12, 30), twice_the_size(10)])
def test_the_setting_that_a_merged_finding_gives_accepts_it(data, files):
    (finding,) = masklint.check(write_files(data, files)).findings
    setting, table = re.search(r"`(.*)` under (\[.*\])", finding.message).groups()
    (data / "masklint.toml").write_text(f"{table}\n{setting}\n")
    assert faults(data) == []


def test_a_baseline_accepts_merged_findings_file_by_file(data, cli):
    write_files(data, with_empty(12, 30))
    cli("baseline")
    write_files(data, {"masks/20.png": shapes(0, [0])})
    assert faults(data) == [("empty-mask", "20.png")]


def test_masks_that_the_verifier_refuses_on_trial_are_not_called_fixable(data):
    masks_only(
        data,
        *(resized(changed(shapes(i, side=192), np.s_[150, 20:170], 170), 0.8) for i in range(3)),
    )
    found = [f for f in masklint.check(data).findings if f.rule == "non-binary"]
    assert ([f.fixable for f in found], masklint.fix(data).fixed) == ([False] * 3, [])
    assert "masks like it were refused" in found[0].details["not_fixable"]
