"""Scores from pixel counts. There is no epsilon.

A ratio with nothing in its denominator is 1 if the prediction is right to agree, and else 0.
So an empty mask scores 1 against an empty prediction, and 0 against any other.
"""

import numpy as np

from masklint.formats.raster import Array

SCORE_NAMES = ("accuracy", "sensitivity", "specificity", "precision", "f1", "iou", "dice", "auc")
Scores = dict[str, float | None]
_RESAMPLES = 2000


def dice(hits: int, false_alarms: int, misses: int) -> float:
    total = 2 * hits + false_alarms + misses
    return 2 * hits / total if total else 1.0


def from_counts(counts: Array) -> dict[str, Array]:
    """`counts` is (..., 4): true positives, false positives, false negatives, true negatives."""
    tp, fp, fn, tn = np.moveaxis(counts.astype(np.float64), -1, 0)
    perfect = (fp + fn == 0).astype(np.float64)

    def ratio(part: Array, whole: Array) -> Array:
        return np.where(whole > 0, part / np.maximum(whole, 1), perfect)

    overlap = ratio(2 * tp, 2 * tp + fp + fn)
    return {
        "accuracy": ratio(tp + tn, tp + fp + fn + tn),
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "precision": ratio(tp, tp + fp),
        "f1": overlap,  # for pixels, F1 and Dice are one score
        "iou": ratio(tp, tp + fp + fn),
        "dice": overlap,
    }


def auc(positives: Array, negatives: Array) -> Array:
    """The area under the ROC curve, from (..., levels) pixel counts by ascending prediction.

    Ties count half. NaN where either class has no pixels.
    """
    below = negatives.cumsum(axis=-1) - negatives / 2
    pairs = positives.sum(axis=-1) * negatives.sum(axis=-1)
    return np.where(pairs > 0, (positives * below).sum(axis=-1) / np.maximum(pairs, 1), np.nan)


def hard_auc(counts: Array) -> Array:
    """Return `auc` of a prediction with two levels, from (..., 4) counts."""
    return auc(counts[..., [2, 0]], counts[..., [3, 1]])


def mean_of_defined(values: Array) -> float | None:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else None


def bootstrap_intervals(changes: Array) -> Array:
    """(2, columns): 95% intervals for the means of (images, columns) paired changes. Seeded."""
    images = len(changes)
    if not changes.any():
        return np.zeros((2, changes.shape[1]))
    random = np.random.default_rng(0)
    means = [
        np.bincount(random.integers(images, size=images), minlength=images) @ changes / images
        for _ in range(_RESAMPLES)
    ]
    return np.percentile(means, (2.5, 97.5), axis=0)
