"""What `evaluate` tells its caller. Paths are as the user should see them."""

from dataclasses import dataclass, field
from typing import Literal

from masklint.evaluation.metrics import Scores

#: The one "before" row of a set of classes, whose values a loader takes as they are.
AS_STORED = "as-stored"


@dataclass
class DiceChange:
    """One reading of the fixed files minus that of the stored, with a 95% bootstrap interval."""

    mean: float
    low: float
    high: float


@dataclass
class ImageScores:
    path: str
    prediction: str | None
    before: dict[str, Scores]
    after: Scores
    #: By reading: Dice on the fixed file minus Dice on the stored one.
    change: dict[str, float] = field(default_factory=dict)


@dataclass
class ClassScores:
    value: float | str
    name: str
    #: How many images have the class, in the mask or in the prediction.
    images: int
    iou_before: float | None
    dice_before: float | None
    iou: float | None
    dice: float | None


@dataclass
class Skipped:
    path: str
    reason: str


@dataclass(repr=False)
class SetEvaluation:
    name: str
    scheme: str
    pairs: int
    scored_against: Literal["predictions", "fixed-masks"]
    #: By reading. Scores are means over images, or pooled over all pixels if that was asked for.
    before: dict[str, Scores]
    #: Of the fixed labels, read as they are meant.
    after: Scores
    pooled: bool = False
    change: dict[str, DiceChange] = field(default_factory=dict)
    per_class: list[ClassScores] = field(default_factory=list)
    images: list[ImageScores] = field(default_factory=list)
    empty_masks: int = 0
    #: How the predictions were read.
    prediction_scale: str = ""
    #: How many "before" masks came from the originals that `fix` kept.
    from_originals: int = 0
    #: The foreground value of the fixed files, and the readings that would not see it.
    foreground: int | None = None
    losing_readings: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    masks_without_prediction: list[str] = field(default_factory=list)
    #: Each reading of the files that `fix` would write.
    after_by_reading: dict[str, Scores] = field(default_factory=dict)
    #: The background class, if it is one of those that the means are taken over.
    background_in_mean: float | str | None = None

    def __repr__(self) -> str:
        reading, scores = next(iter(self.before.items()))
        return (
            f"SetEvaluation({self.name!r}, {self.pairs:,} pairs, "
            f"Dice {scores['dice']:.4f} ({reading}) -> {self.after['dice']:.4f})"
        )


@dataclass
class Evaluation:
    sets: list[SetEvaluation]
    predictions_without_mask: list[str] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)
