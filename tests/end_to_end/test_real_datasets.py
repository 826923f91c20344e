"""Runs only where MASKLINT_DATASETS names a folder of real datasets with an expected.json."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import masklint
from tests.drawing import load, snapshot

FOLDER = Path(os.environ.get("MASKLINT_DATASETS") or "not-set")
EXPECTED = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {}
OTHERS = ["hippocampus", "matte", "salient", "stardist"]


@pytest.fixture
def copy(datasets, data):
    def make(name):
        shutil.copytree(datasets / name, data, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder in (data, *data.rglob("*")):
            folder.chmod(0o755)
        return data

    return make


def errors(result):
    return Counter(finding.rule for finding in result.findings if finding.severity == "error")


@pytest.mark.parametrize("name", EXPECTED)
def test_expected_findings_under_any_name(datasets, copy, name):
    expected = EXPECTED[name]
    for folder in (datasets / name, copy(name)):
        before = snapshot(folder)
        result = masklint.check(folder)
        assert sum(found.masks for found in result.sets) == expected["masks"]
        assert sum(found.paired for found in result.sets) == expected["paired"]
        assert {found.kind for found in result.sets} <= set(expected["kinds"])
        assert errors(result) == expected["errors"]
        assert sum(f.rule == "empty-mask" for f in result.findings) == expected.get("empty", 0)
        assert snapshot(folder) == before


@pytest.mark.parametrize("name", [*EXPECTED, *OTHERS])
def test_fix_converges_and_undo_restores(copy, name):
    before = snapshot(folder := copy(name))
    unfixable = {
        f.path for f in masklint.check(folder).findings if f.severity == "error" and not f.fixable
    }
    result = masklint.fix(folder)
    fixed, refused = snapshot(folder), {one.path for one in result.refused}
    assert {finding.path for finding in result.remaining} <= unfixable | refused
    assert len(refused) == {"wbc": 5, "magnetic-tile": 3}.get(name, 0)
    assert (masklint.fix(folder).fixed, snapshot(folder)) == ([], fixed)
    if name == "bdd100k":
        assert fixed == before
    elif name == "matte":
        assert all(fixed[path] == before[path] for path in before if "alpha" in path)
    elif name == "wound":
        assert all(load(folder / one.new_path).any() for one in result.fixed)
    elif name == "wbc":  # its stray values are exact, so they go only if the classes are given
        result = masklint.fix(folder, classes="0,128,255")
        assert len(result.fixed) == 5
        assert all(
            np.unique(load(folder / one.new_path)).tolist() == [0, 128, 255] for one in result.fixed
        )
    if result.fixed:
        masklint.undo(folder)
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("name", "predictions", "options", "dice", "tolerance"),
    [
        (
            "tg3k",
            "results/predictions/unet",
            {},
            {"nonzero": 0.9204, "max": 0.8674, "after": 0.9287},
            5e-5,
        ),
        ("kvasir", "mini_test_output", {}, {"after": 0.865}, 1e-3),
        ("wound", "test/predictions", {}, {"after": 0.7926}, 5e-5),
        ("salient", "test_data/preds", {"kind": "binary"}, {"after": 0.5738}, 5e-5),
        ("ade20k", "predictions", {}, {"after": 1}, 0),
        ("hippocampus", "labels", {}, {"after": 1}, 0),
        ("stardist", "stardist/data/images/mask*", {}, {"after": 1}, 0),
    ],
)
def test_scores(datasets, name, predictions, options, dice, tolerance):
    (found,) = masklint.evaluate(datasets / name, datasets / name / predictions, **options).sets
    rows = found.before | {"after": found.after}
    assert {row: rows[row]["dice"] for row in dice} == pytest.approx(dice, abs=tolerance)


def test_every_jpeg_of_the_founding_case_is_proved_exact(copy):
    folder = copy("tg3k")
    result = masklint.fix(folder, threshold=128)
    assert (result.sets[0].proved_exact, result.remaining) == (359, [])
    assert all(np.unique(load(folder / one.new_path)).tolist() == [0, 1] for one in result.fixed)


def test_volumes_are_paired_and_judged(datasets):
    assert errors(masklint.check(datasets / "hippocampus")) == {
        "missing-mask": 1,
        "missing-image": 2,
    }
    result = masklint.check(datasets / "stardist")
    assert (result.findings, result.sets[0].kind, result.sets[0].paired) == ([], "instances", 2)


def test_few_masks_get_a_heuristic_warning(datasets):
    results = {name: masklint.check(datasets / name, deep=True) for name in EXPECTED}
    exact = (
        "empty-mask",
        "duplicate-image",
        "multiple-masks",
        "missing-class",
        "class-table-mismatch",
    )
    warned = [
        (name, f.rule)
        for name, r in results.items()
        for f in r.findings
        if f.severity == "warning" and f.rule not in exact
    ]
    assert ("tg3k", "recurring-mark") in warned
    assert len(warned) <= 0.02 * sum(expected["masks"] for expected in EXPECTED.values())
    assert not {name for name, _ in warned} & {"isbi", "drive", "dsb2018"}
    assert all(errors(result) == EXPECTED[name]["errors"] for name, result in results.items())
