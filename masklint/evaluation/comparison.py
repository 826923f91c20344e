"""From the counts of each image to a set's scores, before and after."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from masklint.evaluation.counting import Counted
from masklint.evaluation.fixed_files import FixedFiles
from masklint.evaluation.metrics import (
    SCORE_NAMES,
    Scores,
    bootstrap_intervals,
    from_counts,
    hard_auc,
    mean_of_defined,
)
from masklint.evaluation.readings import READINGS
from masklint.evaluation.results import (
    AS_STORED,
    ClassScores,
    DiceChange,
    ImageScores,
    SetEvaluation,
)
from masklint.formats.raster import Array, Value
from masklint.model.scheme import Scheme


class Pair(NamedTuple):
    """One image. The paths are as the user should see them."""

    mask: str
    prediction: str | None
    counted: Counted
    #: The fix leaves, and has left, its masks as they are.
    untouched: bool


def compare(
    name: str,
    scheme: Scheme,
    classes: Sequence[Value],
    pairs: Sequence[Pair],
    fixed: FixedFiles | None,
    *,
    pooled: bool,
    soft: bool,
) -> SetEvaluation:
    """`fixed` is None for a set that is scored by class. Only `soft` predictions have an AUC."""
    counts = np.array([pair.counted.counts for pair in pairs])  # (images, rows, classes, 4)
    by_class = fixed is None
    readings = [AS_STORED] if by_class else list(READINGS)
    # The rows are each reading of the stored files, then of the fixed files, then the labels.
    before, labels = counts[:, :-1], counts[:, -1:]
    untouched = np.array([pair.untouched for pair in pairs])[:, None, None, None]
    after = np.where(untouched, before, _read_fixed(labels, fixed)) if fixed else labels
    counts, number = np.concatenate([before, after, labels], axis=1), len(readings)
    scores = _over_classes(counts, by_class)
    if soft and not by_class:
        scores["auc"] = _aucs(pairs, counts)
    totals = _over_classes(counts.sum(axis=0, keepdims=True), by_class) if pooled else scores
    rows = [_means(totals, row) for row in range(counts.shape[1])]
    changes = scores["dice"][:, number:-1] - scores["dice"][:, :number]
    low, high = bootstrap_intervals(changes).tolist()
    averaged = by_class and scheme.background in classes
    return SetEvaluation(
        name,
        scheme.describe(),
        len(pairs),
        "predictions" if pairs[0].prediction else "fixed-masks",
        dict(zip(readings, rows, strict=False)),
        rows[-1],
        pooled,
        {
            reading: DiceChange(float(changes[:, row].mean()), low[row], high[row])
            for row, reading in enumerate(readings)
        },
        _per_class(counts, scheme, classes, pooled) if by_class else [],
        _per_image(pairs, scores, changes, readings),
        empty_masks=_count_empty(counts, scheme, by_class),
        from_originals=sum(pair.counted.from_original for pair in pairs),
        after_by_reading=dict(zip(readings, rows[number:], strict=False)),
        background_in_mean=scheme.code(scheme.background) if averaged else None,
    )


def _read_fixed(labels: Array, fixed: FixedFiles) -> Array:
    """Return the counts of each reading of the fixed files, from those of their labels.

    A fixed file has two values at most, so a reading takes all or none of each.
    """
    tp, fp, fn, tn = np.moveaxis(labels[:, 0, 0], -1, 0)
    background, foreground = fixed.background, fixed.foreground
    files = np.array([[background, background], [foreground, foreground], [background, foreground]])
    which = np.select([tp + fn == 0, fp + tn == 0], [0, 1], 2)
    rows = []
    for reading in READINGS.values():
        takes_background, takes_foreground = np.array([reading.apply(f) for f in files])[which].T
        hits = takes_foreground * tp + takes_background * fp
        misses = takes_foreground * fn + takes_background * tn
        rows.append(np.stack([hits, tp + fp - hits, misses, fn + tn - misses], axis=-1))
    return np.stack(rows, axis=1)[:, :, None]


def _aucs(pairs: Sequence[Pair], counts: Array) -> Array:
    """(images, rows). A reading of a fixed file has the AUC of the row whose counts it has."""
    number = len(READINGS)
    counts = counts[:, :, 0]
    aucs = hard_auc(counts)
    for row, pair in zip(aucs, pairs, strict=True):
        if pair.counted.auc is not None:
            row[:number], row[-1] = pair.counted.auc[:-1], pair.counted.auc[-1]
    after = counts[:, number:-1]
    same = [(after == other).all(axis=-1) for other in (counts[:, -1:], counts[:, :number])]
    aucs[:, number:-1] = np.select(same, [aucs[:, -1:], aucs[:, :number]], np.nan)
    return aucs


def _means(scores: dict[str, Array], row: int) -> Scores:
    return {score: mean_of_defined(scores[score][:, row]) for score in SCORE_NAMES}


def _per_image(
    pairs: Sequence[Pair], scores: dict[str, Array], changes: Array, readings: Sequence[str]
) -> list[ImageScores]:
    table = np.stack([scores[score] for score in SCORE_NAMES], axis=-1)
    table = table[:, [*range(len(readings)), -1]]
    table = np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]
    images = []
    for pair, rows, moves in zip(pairs, table, changes.tolist(), strict=True):
        *before, after = (dict(zip(SCORE_NAMES, row, strict=True)) for row in rows)
        images.append(
            ImageScores(
                pair.mask,
                pair.prediction,
                dict(zip(readings, before, strict=True)),
                after,
                dict(zip(readings, moves, strict=True)),
            )
        )
    return images


def _count_empty(counts: Array, scheme: Scheme, by_class: bool) -> int:
    """Return how many of the fixed masks have no foreground."""
    marked = counts[:, -1, :, [0, 2]].sum(axis=0)  # (images, classes)
    if by_class and scheme.background in scheme.values:
        marked = np.delete(marked, scheme.values.index(scheme.background), axis=1)
    return int(np.count_nonzero(marked.sum(axis=1) == 0))


def _over_classes(counts: Array, by_class: bool) -> dict[str, Array]:
    """(images, rows) scores. Classes that are in neither mask nor prediction are left out."""
    each = from_counts(counts)
    if by_class:
        present = counts[..., :3].sum(axis=-1) > 0
        number = present.sum(axis=-1)
        scores = {
            score: np.where(number, (values * present).sum(axis=-1) / np.maximum(number, 1), 1.0)
            for score, values in each.items()
        }
        pixels = counts[..., 0, :].sum(axis=-1)
        scores["accuracy"] = np.where(
            pixels, counts[..., 0].sum(axis=-1) / np.maximum(pixels, 1), 1
        )
    else:
        scores = {score: values[..., 0] for score, values in each.items()}
    return scores | {"auc": np.full(counts.shape[:2], np.nan)}


def _per_class(
    counts: Array, scheme: Scheme, classes: Sequence[Value], pooled: bool
) -> list[ClassScores]:
    images = (counts[:, -1, :, :3].sum(axis=-1) > 0).sum(axis=0)
    if pooled:
        counts = counts.sum(axis=0, keepdims=True)
    absent = counts[..., :3].sum(axis=-1) == 0
    each = from_counts(counts)
    iou, dice = (np.where(absent, np.nan, each[score]) for score in ("iou", "dice"))
    return [
        ClassScores(
            scheme.code(value),
            scheme.names.get(value, ""),
            int(images[at]),
            *(mean_of_defined(score[:, row, at]) for row in (0, 1) for score in (iou, dice)),
        )
        for at, value in enumerate(classes)
    ]
