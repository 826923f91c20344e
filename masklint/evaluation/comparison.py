"""From the counts of each image to a set's scores, before and after."""

from collections.abc import Sequence

import numpy as np

from masklint.evaluation.counting import Counted
from masklint.evaluation.metrics import (
    SCORE_NAMES,
    Scores,
    bootstrap_intervals,
    from_counts,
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
from masklint.formats.raster import Array
from masklint.model.scheme import Scheme


def compare(
    name: str,
    scheme: Scheme,
    paths: Sequence[tuple[str, str | None]],
    counted: Sequence[Counted],
    pooled: bool,
) -> SetEvaluation:
    """`paths` are each image's mask and prediction."""
    counts = np.array([one.counts for one in counted])  # (images, rows, classes, 4)
    by_class = scheme.kind in ("classes", "colours")
    readings = [AS_STORED] if by_class else list(READINGS)
    scores = _over_classes(counts, by_class)
    if any(one.extent[2] for one in counted) and scheme.kind == "binary":
        scores["auc"] = np.array([one.auc for one in counted])
    totals = _over_classes(counts.sum(axis=0, keepdims=True), by_class) if pooled else scores
    rows = [_means(totals, row) for row in range(len(readings) + 1)]
    changes = scores["dice"][:, -1:] - scores["dice"][:, :-1]
    low, high = bootstrap_intervals(changes).tolist()
    return SetEvaluation(
        name,
        scheme.describe(),
        len(counted),
        "predictions" if paths[0][1] else "fixed-masks",
        dict(zip(readings, rows, strict=False)),
        rows[-1],
        pooled,
        {
            reading: DiceChange(float(changes[:, row].mean()), low[row], high[row])
            for row, reading in enumerate(readings)
        },
        _per_class(counts, scheme, pooled) if by_class else [],
        _per_image(paths, scores, readings),
        empty_masks=_count_empty(counts, scheme, by_class),
        from_originals=sum(one.from_original for one in counted),
    )


def _means(scores: dict[str, Array], row: int) -> Scores:
    return {score: mean_of_defined(scores[score][:, row]) for score in SCORE_NAMES}


def _per_image(
    paths: Sequence[tuple[str, str | None]], scores: dict[str, Array], readings: Sequence[str]
) -> list[ImageScores]:
    table = np.stack([scores[score] for score in SCORE_NAMES], axis=-1)
    table = np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]
    images = []
    for (mask, prediction), rows in zip(paths, table, strict=True):
        *before, after = (dict(zip(SCORE_NAMES, row, strict=True)) for row in rows)
        images.append(
            ImageScores(mask, prediction, dict(zip(readings, before, strict=True)), after)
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


def _per_class(counts: Array, scheme: Scheme, pooled: bool) -> list[ClassScores]:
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
        for at, value in enumerate(scheme.values)
    ]
