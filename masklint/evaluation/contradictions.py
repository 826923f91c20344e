"""The overlap with the masks never chooses an encoding, but it can disprove a guess."""

from collections.abc import Sequence

import numpy as np

from masklint.evaluation.counting import Counted
from masklint.evaluation.folder_values import CannotTellError
from masklint.evaluation.numberings import Numbering
from masklint.evaluation.scales import Scale
from masklint.formats.raster import Value
from masklint.model.scheme import Scheme

#: A predicted class is another one if it has this IoU with it, and this many times its own.
_MIN_RIVAL_IOU, _MIN_RIVAL_LEAD = 0.25, 2


def refuse_swapped_classes(
    numbering: Numbering, classes: Sequence[Value], scheme: Scheme, counted: Sequence[Counted]
) -> None:
    """Raises CannotTellError if, over the whole set, a predicted class plainly is another."""
    if not numbering.guessed:
        return
    values = [*classes, scheme.ignore or 0]  # what is predicted as no class is ignore
    confusion = np.zeros((len(values), len(values)))
    for true, predicted, pixels in (one.confusion for one in counted if one.confusion):
        confusion[true, predicted] += pixels
    union = confusion.sum(axis=0) + confusion.sum(axis=1, keepdims=True) - confusion
    iou = confusion / np.maximum(union, 1)
    rivals = np.where((iou >= _MIN_RIVAL_IOU) & (iou > _MIN_RIVAL_LEAD * iou.diagonal()), iou, 0)
    if scheme.background in classes:  # any class of a poor model lies on the background
        rivals[classes.index(scheme.background)] = 0
    if rivals.any():
        found, taken = (
            scheme.label(values[at]) for at in divmod(int(rivals.argmax()), len(values))
        )
        raise CannotTellError(
            f"read as {numbering.name}, what is predicted as {taken} lies on {found}, so the "
            "model may number its classes otherwise. List them in its order in --classes, "
            "or save the predictions in the masks' values"
        )


def refuse_inverted_colours(scale: Scale, counted: Sequence[Counted]) -> None:
    """Raises CannotTellError if the opposite reading of a picture would be right more often."""
    hits, false_alarms, misses, rest = np.sum([one.counts[-1, 0] for one in counted], axis=0)
    if false_alarms + misses > hits + rest:
        raise CannotTellError(
            f"read as {scale.span}, most pixels are wrong, so the colours may mean the opposite. "
            "If they do not, pass --prediction-threshold 0.5"
        )
