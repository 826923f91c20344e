"""The verdict hides nothing, and the report harms and reveals nothing."""

import json
import re

import numpy as np
import pytest

from masklint.testing import write_files
from tests.drawing import faults, photo, shapes, snapshot, sound

EMPTY = {"masks/9.png": shapes(0, [0]), "images/9.jpg": photo()}


def headline(data, cli, *options):
    cli("report", *options)
    return re.search("<h1>(.*)</h1>", (data / "audit.html").read_text())[1]


def entries(data):
    return json.loads((data / ".masklint-baseline.json").read_text())["accepted"]


def test_accepted_errors_are_counted_and_the_set_is_not_ready(data, cli):
    write_files(data, sound(extension="jpg") | EMPTY)
    assert "includes 3 errors" in cli("baseline").out
    assert "among them 3 errors" in cli("check").out
    assert headline(data, cli) == "Errors were accepted"


def test_a_selected_warning_is_accepted_alone_and_keeps_its_reason(data, cli):
    write_files(data, sound(extension="jpg") | EMPTY)
    cli("baseline", "--select", "empty-mask", "--reason", "a healthy case")
    assert {rule for rule, _ in faults(data)} == {"jpeg-artefacts"}
    cli("baseline", "masks/0.jpg", "masks/9.png", "--reason", "later")
    assert [(entry["path"], entry["reason"]) for entry in entries(data)] == [
        ("masks/0.jpg", "later"),
        ("masks/9.png", "a healthy case"),
    ]


@pytest.mark.parametrize(
    ("options", "config", "verdict"),
    [
        ((), "", "Ready to train"),
        (("--ignore", "jpeg-artefacts"), "", "Partly checked"),
        (("--select", "empty-mask"), "", "Partly checked"),
        ((), '[per-path-ignores]\n"masks/*" = ["non-binary"]', "Partly checked"),
        ((), '[per-path-ignores]\n"masks/*" = ["empty-mask"]', "Ready to train"),
    ],
)
def test_rules_that_did_not_run_show_in_the_verdict(data, cli, options, config, verdict):
    write_files(data, sound() | {"masklint.toml": config.encode()})
    assert headline(data, cli, *options) == verdict


def test_a_sets_entry_outlives_a_count_but_not_a_new_cause(data, cli):
    write_files(data, sound(3, [1, 2, 3], "train/") | sound(2, [1, 2], "val/"))
    cli("baseline")
    write_files(data, {"val/masks/5.png": shapes(5, [1]), "val/images/5.jpg": photo()})
    assert faults(data) == []
    write_files(data, {"train/masks/0.png": shapes(0, [1, 4])})
    assert [rule for rule, _ in faults(data)] == ["missing-class"]


def test_a_sets_entry_of_version_1_still_accepts(data):
    entry = {"path": "masks", "rule": "inverted-set", "digest": "0123456789abcdef"}
    files = {f"masks/{index}.png": 255 - shapes(index) for index in range(3)}
    baseline = json.dumps({"version": 1, "accepted": [entry]}).encode()
    assert faults(write_files(data, files)) == [("inverted-set", "masks")]
    assert faults(write_files(data, {".masklint-baseline.json": baseline})) == []


@pytest.mark.parametrize(
    "target", ["masks/0.png", "masks/new.png", "notes.txt", "link.html", "old.html"]
)
def test_the_report_overwrites_nothing_but_its_own_kind(data, cli, target):
    write_files(data, sound() | {"notes.txt": b"mine", "old.html": b"<p>"})
    (data / "link.html").symlink_to("masks/0.png")
    before = snapshot(data)
    assert (cli("report", "-o", target).status, snapshot(data)) == (2, before)
    assert [cli("report", "-o", "new.html").status for _ in range(2)] == [0, 0]


def test_a_set_that_holds_no_masks_is_not_ready(data, cli):
    write_files(data, {"masks/0.npy": np.add.outer(np.arange(96.0), np.arange(96) / 7)})
    assert headline(data, cli) == "Not ready to train"


def test_no_images_embeds_no_photo_of_a_few_greys(data, cli):
    write_files(data, {"masks/0.png": photo()[..., 0] // 16})
    cli("report", "--no-images")
    assert "Mask, 96x96" not in (data / "audit.html").read_text()


@pytest.mark.parametrize("kind", [None, "binary", "classes", "colours", "instances", "soft"])
@pytest.mark.parametrize("grey", [True, False])
def test_no_images_embeds_no_photo_that_lies_among_the_masks(data, cli, kind, grey):
    def pictures(seed):
        smooth = np.cumsum(np.cumsum(photo(seed=seed) - 85.0, 0), 1)
        smooth = (255 * (smooth - smooth.min()) / np.ptp(smooth)).astype(np.uint8)
        write_files(data, {"masks/0.png": smooth[..., 0] if grey else smooth})
        cli("report", "--no-images", *(["--kind", kind] if kind else []))
        return set(re.findall(r"data:image/[^\"')]+", (data / "audit.html").read_text()))

    write_files(data, sound())
    assert pictures(1) == pictures(2)
