import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics

import masklint
from masklint.testing import write_files
from tests.drawing import VIRIDIS, cells, load, resized, rgb, shapes, sound

EMPTY = shapes() * 0
ORACLES = {
    "accuracy": metrics.accuracy_score,
    "sensitivity": metrics.recall_score,
    "specificity": lambda truth, guess: metrics.recall_score(~truth, ~guess),
    "precision": metrics.precision_score,
    "f1": metrics.f1_score,
    "iou": metrics.jaccard_score,
    "dice": metrics.f1_score,
}
CODE = {
    "nonzero": lambda m: m > 0,
    "max": lambda m: m == m.max(),
    "half-max": lambda m: m / m.max() > 0.5,
    "above-127": lambda m: m > 127,
    "one": lambda m: m == 1,
    "to-tensor": lambda m: (m / 255).astype(int) > 0,
}


def evaluate(masks, predictions, extension="png", **options):
    with tempfile.TemporaryDirectory() as scratch:
        files = {f"masks/{n}.png": mask for n, mask in enumerate(masks)}
        files |= {f"out/{n}_pred.{extension}": one for n, one in enumerate(predictions)}
        folder = write_files(Path(scratch, "data"), files)
        return masklint.evaluate(folder, folder / "out", **options).sets[0]


@given(st.integers(0, 9999), st.floats(0.1, 0.9), st.booleans())
def test_binary_scores_agree_with_scikit_learn(seed, density, pooled):
    random = np.random.default_rng(seed)
    truths, soft = (
        random.random((2, 14, 17)) < density,
        random.integers(0, 256, (2, 14, 17), np.uint8),
    )
    found = evaluate(truths * np.uint8(255), soft, pooled=pooled)
    rows = list(
        zip(*(side.reshape(1 if pooled else 2, -1) for side in (truths, soft)), strict=True)
    )
    for name, oracle in ORACLES.items():
        assert found.after[name] == pytest.approx(
            np.mean([oracle(t, s > 127) for t, s in rows]), abs=1e-9
        )
    if not pooled:
        assert found.after["auc"] == pytest.approx(
            np.mean([metrics.roc_auc_score(*row) for row in rows]), abs=1e-9
        )


@given(st.integers(0, 9999))
def test_class_scores_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth, guess = (
        random.choice(np.uint8([0, 1, 2, 255]), (15, 16)),
        random.integers(0, 3, (15, 16), np.uint8),
    )
    found = evaluate([truth], [guess], classes="0-3", ignore_value=255)
    pair = truth[truth != 255], guess[truth != 255]
    assert found.after["accuracy"] == pytest.approx(metrics.accuracy_score(*pair), abs=1e-9)
    assert found.after["iou"] == pytest.approx(
        metrics.jaccard_score(*pair, average="macro"), abs=1e-9
    )
    assert [one.dice for one in found.per_class[:3]] == pytest.approx(
        metrics.f1_score(*pair, average=None), abs=1e-9
    )
    assert found.per_class[3].dice is None


def test_each_reading_is_its_line_of_code(data):
    write_files(data, {"masks/0.jpg": shapes(), "out/0.png": shapes(1)})
    found, stored = masklint.evaluate(data, "out").sets[0], load(data / "masks/0.jpg").ravel()
    for name, code in CODE.items():
        assert found.before[name]["dice"] == pytest.approx(
            metrics.f1_score(code(stored), shapes(1).ravel() > 0), abs=1e-9
        )
    assert found.after["auc"] is None


def viridis(seed):
    return VIRIDIS[6 * (shapes(seed) > 0)]


CHANGES = {
    "JPEG": {f"masks/{n}.jpg": shapes(n) for n in range(3)},
    "empty and full": {f"masks/{n}.png": m for n, m in enumerate([shapes(), EMPTY, ~EMPTY])},
    "colour map": {f"masks/{n}.png": viridis(n) for n in range(3)},
    "a class id": {f"masks/{n}.png": shapes(n, (5,)) for n in range(3)},
    "0/255 is declared": {"masklint.toml": b'encoding = "0/255"', "masks/0.jpg": shapes()},
    "an unreadable mask": {"masks/0.jpg": shapes(), "masks/1.png": shapes(1), "masks/9.png": b""},
    "instances": {"masklint.toml": b'kind = "instances"', "masks/0.png": cells(36)},
}


@pytest.mark.parametrize("case", CHANGES)
def test_dice_change_is_that_of_the_files_that_fix_writes(data, case):
    def dice_by_reading():
        paths = sorted((data / "masks").glob("[0-2].*"))
        pictures = [Image.open(path) for path in paths]
        masks = [np.array(p.convert("L") if p.mode == "RGBA" else p).ravel() for p in pictures]
        with np.errstate(invalid="ignore"):
            return {
                name: np.mean([metrics.f1_score(code(m), guess.ravel() > 0) for m in masks])
                for name, code in CODE.items()
            }

    guess = shapes(7)
    write_files(data, CHANGES[case] | {f"../out/{n}.png": guess for n in range(3)})
    found, before = masklint.evaluate("masks", "../out").sets[0], dice_by_reading()
    masklint.fix("masks")
    for name, after in dice_by_reading().items():
        assert found.after_by_reading[name]["dice"] == pytest.approx(after), name
        assert found.change[name].mean == pytest.approx(after - before[name]), name


def test_the_table_has_each_row_once_and_explains_itself(data, cli):
    write_files(data, sound(values=(1,)) | sound(values=(1, 2), prefix="organs/"))
    text = " ".join(cli("eval").out.split())
    assert "m > 0 (+3)" in text
    assert "The row of `m > 127` is also that of `(m / 255).astype(int)`." in text
    assert text.count("SE is sensitivity") == text.count("count the background (0)") == 1


def test_empty_masks():
    found = evaluate([EMPTY, EMPTY, shapes()], [EMPTY, shapes(), EMPTY])
    assert [image.after["dice"] for image in found.images] == [1, 0, 0]
    assert (found.empty_masks, found.images[0].before["max"]["dice"]) == (2, 0)


@pytest.mark.parametrize(
    ("extension", "store"),
    [
        ("png", lambda p: p.round().astype(np.uint8)),
        ("png", lambda p: (p * 255).round().astype(np.uint8)),
        ("png", lambda p: (p * 65535).astype(np.uint16)),
        ("png", lambda p: rgb((p * 255).round().astype(np.uint8))),
        ("png", lambda p: p.round().astype(np.uint8)[..., None] * np.uint8([0, 128, 0])),
        ("png", lambda p: 255 - p.round().astype(np.uint8)[..., None] * np.uint8([0, 255, 255])),
        ("npy", lambda p: p.astype(np.float32)[None]),
        ("npy", lambda p: 20 * p - 10),
    ],
)
def test_every_form_of_prediction_scores_the_same(extension, store):
    probability = resized(shapes(1, side=64)) / 255
    expected = metrics.f1_score(shapes().ravel() > 0, probability.ravel() > 0.5)
    assert evaluate([shapes()], [store(probability)], extension).after["dice"] == pytest.approx(
        expected
    )


def test_the_range_is_the_folders_even_if_the_sample_misses_it():
    faint = [shapes() // 255] * 20
    found = evaluate([shapes()] * 21, [resized(shapes(side=64)), *faint])
    assert "0 to 255" in found.prediction_scale
    assert [image.after["dice"] > 0 for image in found.images].count(True) == 1
    assert evaluate([shapes()] * 21, [shapes(), *faint]).after["dice"] == 1


def test_nothing_is_dropped_silently(data, cli):
    write_files(
        data, sound() | {"out/0.png": shapes(), "out/1.png": shapes()[:50], "out/9.png": shapes()}
    )
    result = masklint.evaluate(data, "out")
    (found,) = result.sets
    assert (found.pairs, found.skipped[0].path) == (1, "out/1.png")
    assert (found.masks_without_prediction, result.predictions_without_mask) == (
        ["masks/2.png"],
        ["out/9.png"],
    )
    assert all(
        name in cli("eval", "--predictions", "out").out
        for name in ("out/1.png", "masks/2.png", "out/9.png")
    )


def test_a_name_in_two_splits_is_not_guessed(data, cli):
    write_files(
        data, sound(prefix="train/") | sound(prefix="val/") | {"predictions/0.png": shapes()}
    )
    assert "several folders" in cli("eval", "--predictions", "predictions").err
    assert masklint.evaluate("val", "predictions").sets[0].pairs == 1


@pytest.mark.parametrize("values", [(255,), (128, 255)])
@pytest.mark.parametrize("predictions", [None, "out"])
def test_the_figures_are_the_same_after_a_fix(data, values, predictions):
    write_files(
        data,
        sound(6, values, extension="jpg")
        | {f"out/{n}.png": shapes(n + 1, values) for n in range(6)},
    )
    before = masklint.evaluate(data, predictions).sets[0]
    masklint.fix(data, encoding="0/255")
    masklint.fix(data, encoding="0/1")
    after = masklint.evaluate(data, predictions).sets[0]
    assert (after.before, after.after, after.change) == (before.before, before.after, before.change)
    assert (before.from_originals, after.from_originals) == (0, 6)
    change = next(iter(after.change.values()))
    assert change.low < change.mean < change.high


@pytest.mark.parametrize("predicted", [None, (128, 255), (1, 2)])
def test_renumbering_changes_no_score(data, predicted):
    write_files(
        data,
        sound(3, (128, 255), extension="jpg")
        | {f"out/{n}.png": shapes(n + 1, predicted or ()) for n in range(3)},
    )
    before = masklint.evaluate(data, predicted and "out").sets[0]
    masklint.fix(data, to_ids=True)
    after = masklint.evaluate(data, predicted and "out").sets[0]
    assert (after.before, after.after) == (before.before, before.after)
    assert after.after["dice"] > 0.7


def test_a_class_that_is_only_predicted_is_named_and_counts(data):
    write_files(data, sound(1, (2, 5)) | {"out/0.png": shapes(0, (2, 5, 1))})
    result = masklint.evaluate(data, "out")
    assert "predictions hold 1," in result.notes[0]
    assert [(one.value, one.iou) for one in result.sets[0].per_class][-1] == (1, 0)


def test_output_formats(data, cli):
    write_files(data, sound(extension="jpg"))
    assert "damage to the labels, not a model" in " ".join(cli("eval").out.split())
    (found,) = cli("eval", "--output-format", "json").json["sets"]
    assert (found["scored_against"], list(found["before"]), found["after"]["dice"]) == (
        "fixed-masks",
        list(CODE),
        1,
    )
    rows = list(csv.DictReader(io.StringIO(cli("eval", "--output-format", "csv").out)))
    assert [row["reading"] for row in rows] == [*CODE, "after"] * 3
