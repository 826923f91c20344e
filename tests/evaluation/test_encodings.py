"""However masks and predictions are stored, `eval` gives scikit-learn's figure or none."""

import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter
from sklearn.metrics import jaccard_score

import masklint
from masklint.testing import write_files
from tests.drawing import VIRIDIS, saved

SHAPE = (40, 48)
COLOURS = np.uint8([(0, 0, 0), (0, 40, 250), (30, 200, 60), (240, 20, 20)])
VOC = np.uint8([(0, 0, 0), (128, 0, 0), (0, 128, 0), (128, 128, 0)])
GREYS = np.uint8([0, 85, 170, 255])
MAPPED = VIRIDIS[::2]


def labels(random, classes, depth, chance=1):
    """A box of each class, by that chance, in a quarter of its own."""
    ids = np.zeros(SHAPE, np.uint8)
    for id_, quarter in zip(range(1, classes), random.permutation(4), strict=False):
        row, column = np.array([quarter // 2 * 20, quarter % 2 * 24]) + random.integers(1, 6, 2)
        height, width = random.integers(10, 15, 2)
        ids[row : row + height, column : column + width] = id_ * (random.random() < chance)
    return np.stack([np.roll(ids, z, 0) for z in range(depth)]) if depth else ids


def probability(ids):
    """Above a half exactly where there is an object, and soft around it."""
    return (0.6 * (ids > 0) + 0.39 * uniform_filter((ids > 0) * 1.0, 5).clip(0, 1)).astype("f4")


def scores(ids, classes):
    """(classes, ...) logits."""
    one_hot = np.moveaxis(np.eye(classes, dtype="f4")[ids], -1, 0)
    return 4 * one_hot + np.random.default_rng(0).uniform(-1, 1, one_hot.shape).astype("f4")


def softmax(ids, classes):
    powers = np.exp(scores(ids, classes))
    return powers / powers.sum(axis=0)


def with_palette(ids, colours):
    return saved(ids, palette=colours[:, :3].tobytes())


def renumbered_palette(ids, colours):
    """As a quantiser saves it: each file lists only its own colours, the last id first."""
    present, index = np.unique(-ids.astype(int), return_inverse=True)
    return with_palette(index.reshape(ids.shape).astype("u1"), colours[-present])


def stretched(ids, table):
    """As `plt.imsave` saves it: each file's highest id takes the last entry."""
    return table[ids * (len(table) - 1) // max(1, ids.max())]


def voided(ids):
    return np.where(np.arange(SHAPE[1]) % 24 < 20, ids, 255).astype("u1")


def nifti(array):
    return lambda path: nibabel.save(nibabel.Nifti1Image(array.T, np.eye(4)), path)


#: Each is an extension, and a function from ids and the number of classes to a file's content.
HARD = {
    "0/1": ("png", lambda i, n: (i > 0).astype("u1")),
    "0/255": ("png", lambda i, n: (i > 0) * np.uint8(255)),
    "0/65535": ("png", lambda i, n: (i > 0) * np.uint16(65535)),
    "1-bit": ("png", lambda i, n: i > 0),
    "white in RGB": ("png", lambda i, n: np.uint8([[0] * 3, [255] * 3])[1 * (i > 0)]),
    "red on black": ("png", lambda i, n: COLOURS[3 * (i > 0)]),
    "two-colour palette": ("png", lambda i, n: with_palette((i > 0).astype("u1"), VOC)),
    "ends of viridis": ("png", lambda i, n: MAPPED[3 * (i > 0)]),
}
ONE_CLASS = HARD | {
    "red on white": ("png", lambda i, n: np.uint8([[255] * 3, [255, 0, 0]])[1 * (i > 0)]),
    "quantised red": ("png", lambda i, n: renumbered_palette(3 * (i > 0), COLOURS)),
    "8-bit probabilities": ("png", lambda i, n: (probability(i) * 255).astype("u1")),
    "16-bit probabilities": ("png", lambda i, n: (probability(i) * 65535).astype("u2")),
    "two flat probabilities": ("png", lambda i, n: np.uint8([20, 230])[1 * (i > 0)]),
    "probabilities in viridis": ("png", lambda i, n: VIRIDIS[(probability(i) * 7).astype(int)]),
    "float probabilities": ("npy", lambda i, n: probability(i)),
    "logits": ("npy", lambda i, n: 20 * probability(i)[None] - 10),
    "bool": ("npy", lambda i, n: i > 0),
    "two planes first": ("npy", lambda i, n: softmax(1 * (i > 0), 2)),
    "two logits last": ("npy", lambda i, n: np.moveaxis(scores(1 * (i > 0), 2), 0, -1)),
}
LABELS = {
    "ids": ("png", lambda i, n: i),
    "int64 ids": ("npy", lambda i, n: i.astype("i8")),
    "grey levels": ("png", lambda i, n: GREYS[i]),
    "colours": ("png", lambda i, n: COLOURS[i]),
    "VOC colours": ("png", lambda i, n: VOC[i]),
    "palette": ("png", lambda i, n: with_palette(i, COLOURS)),
    "VOC palette": ("png", lambda i, n: with_palette(i, VOC)),
    "viridis": ("png", lambda i, n: MAPPED[i]),
}
CLASSES = LABELS | {
    "float ids": ("npy", lambda i, n: i.astype("f4")),
    "quantised colours": ("png", lambda i, n: renumbered_palette(i, COLOURS)),
    "stretched greys": ("png", lambda i, n: stretched(i, np.linspace(0, 255, 7).astype("u1"))),
    "stretched viridis": ("png", lambda i, n: stretched(i, VIRIDIS)),
    "planes first": ("npy", softmax),
    "planes last": ("npy", lambda i, n: np.moveaxis(softmax(i, n), 0, -1)),
    "a batch of logits": ("npy", lambda i, n: scores(i, n)[None]),
    "one-hot": ("npy", lambda i, n: np.eye(n, dtype="u1")[i]),
    "no background plane": ("npy", lambda i, n: softmax(i, n)[1:]),
}
VOLUMES = {
    "ids": LABELS["int64 ids"],
    "NIfTI": ("nii.gz", lambda i, n: nifti(i)),
    "NIfTI planes": ("nii.gz", lambda i, n: nifti(softmax(i, n))),
    **{name: CLASSES[name] for name in ("planes first", "planes last")},
}
VOID = {"ids and void": ("png", lambda i, n: voided(i))}
OBJECTS = {"objects": ("png", lambda i, n: i.astype("u2") * 300), "few": LABELS["ids"]}
#: By kind of set: its classes, its depth, and the ways to store its masks and its predictions.
KINDS = {
    "binary": (2, 0, HARD | VOID, ONE_CLASS),
    "classes": (4, 0, LABELS | VOID, CLASSES),
    "instances": (4, 0, OBJECTS, ONE_CLASS | OBJECTS | {"colours": LABELS["colours"]}),
    "volumes": (4, 5, {name: VOLUMES[name] for name in ("ids", "NIfTI")}, VOLUMES),
}


def compare(kind, mask_form, prediction_form, seed, empty, perfect):
    """Return eval's IoU and scikit-learn's. `empty` says of each file whether it has no object."""
    classes, depth, mask_forms, prediction_forms = KINDS[kind]
    random = np.random.default_rng(seed)
    truths = [labels(random, classes, depth, 0 if blank else 0.7) for blank in empty]
    # One mask shows every class, or the set would be another kind.
    truths.insert(random.integers(len(truths) + 1), labels(random, classes, depth))
    guesses = truths if perfect else [spoilt(truth, random, classes, depth) for truth in truths]
    folder, files = "instances" if kind == "instances" else "masks", {}
    for where, (extension, store), arrays in (
        (f"data/{folder}", mask_forms[mask_form], truths),
        ("out", prediction_forms[prediction_form], guesses),
    ):
        files |= {f"{where}/{n}.{extension}": store(ids, classes) for n, ids in enumerate(arrays)}
    expected = []
    for truth, guess in zip(truths, guesses, strict=True):
        kept = voided(truth) != 255 if mask_form in VOID else np.ones(truth.shape, bool)
        if kind in ("binary", "instances") and mask_form not in VOID:
            expected.append(jaccard_score(truth[kept] > 0, guess[kept] > 0, zero_division=1))
        else:
            expected.append(jaccard_score(truth[kept], guess[kept], average="macro"))
    with tempfile.TemporaryDirectory() as scratch:
        top = write_files(Path(scratch), files)
        (found,) = masklint.evaluate(top / "data" / folder, top / "out", jobs=1, cache=False).sets
    assert found.pairs == len(truths), found.skipped
    return found.after["iou"], np.mean(expected)


def spoilt(truth, random, classes, depth):
    moved = np.roll(truth, random.integers(-3, 4, 2), (-2, -1))
    invented = labels(random, classes, depth, chance=random.random() < 0.2)
    return np.where(moved, moved, invented).astype("u1")


@st.composite
def forms(draw):
    kind = draw(st.sampled_from(sorted(KINDS)))
    return kind, *(draw(st.sampled_from(sorted(own))) for own in KINDS[kind][2:])


@settings(max_examples=150)
@given(forms(), st.integers(0, 9999), st.lists(st.booleans(), max_size=12), st.booleans())
def test_the_figure_is_right_or_there_is_none(form, seed, empty, perfect):
    try:
        found, expected = compare(*form, seed, empty, perfect)
    except masklint.MasklintError as error:
        assert "cannot be scored: " in str(error)
    else:
        assert found == pytest.approx(expected, abs=1e-9)


#: A refusal passes the test above. These have to get a figure.
SCORED = [
    *(("binary", "0/255", form) for form in ONE_CLASS),
    *(("binary", form, "8-bit probabilities") for form in HARD | VOID),
    *(("binary", "ids and void", form) for form in ("0/255", "logits", "two planes first")),
    *(("instances", "objects", form) for form in ("8-bit probabilities", "few", "colours")),
    ("instances", "few", "quantised red"),
    *(("classes", form, "ids") for form in LABELS),
    *(("classes", "ids", form) for form in ("grey levels", "viridis", "VOC colours", "one-hot")),
    *(("classes", "colours", form) for form in ("palette", "quantised colours", "planes last")),
    ("classes", "palette", "colours"),
    ("classes", "ids and void", "planes first"),
    *(("volumes", "NIfTI", form) for form in VOLUMES),
]


@pytest.mark.parametrize("form", SCORED, ids=" / ".join)
def test_usual_forms_get_a_figure(form):
    found, expected = compare(*form, seed=3, empty=[True, *[False] * 4], perfect=False)
    assert found == pytest.approx(expected, abs=1e-9)
    assert expected < 1
