from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from masklint.findings import Finding
from masklint.rules import Mask, MaskSet, Problem, Rule, Sample
from masklint.wording import count

_MIN_MASKS, _MIN_SHARE = 5, 0.15
_MAX_MARKS = 12
_Box = tuple[int, ...]


class RecurringMark(Rule):
    """A small mark at the same place in many masks.

    ## What it finds
    An island near the picture's edge that recurs, to the pixel, while the main object moves.
    There is one finding per set.

    ## Why it matters
    It is usually burned-in text or a logo that was thresholded into the label. The model learns
    to segment it, and is rewarded for that.

    ## How to fix it
    Blank that region in the masks, or crop it from images and masks alike.
    """

    name = "recurring-mark"
    headline = "a mark recurs at one place in many masks"

    def measure(self, mask: Mask) -> list[list[int]] | None:
        """The box of the main object, then those of small islands near the edge."""
        shape = mask.shape
        if shape is None or shape.is_one_solid_piece:
            return None
        areas, boxes = shape.islands
        size = np.array([shape.height, shape.width])
        outer = ((boxes[:, 2:] < 0.25 * size) | (boxes[:, :2] > 0.75 * size)).any(axis=1)
        marks = outer & (areas < 0.02 * size.prod())
        marks[areas.argmax()] = False
        chosen = marks.nonzero()[0]
        chosen = chosen[np.argsort(-areas[chosen], kind="stable")[:_MAX_MARKS]]
        return (boxes[[areas.argmax(), *chosen]] * shape.step).tolist() if len(chosen) else None

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind != "binary":
            return
        holders: dict[_Box, list[Sample]] = defaultdict(list)
        for sample in masks.samples:
            for box in sample.record.measures.get(self.name, [])[1:]:
                holders[tuple(box)].append(sample)
        enough = max(_MIN_MASKS, _MIN_SHARE * sum(map(bool, masks.areas)))
        likeliest = sorted(holders, key=lambda box: (-len(holders[box]), box))[:_MAX_MARKS]
        marks, affected = [], set()
        for box in likeliest:
            near = [s for other, own in holders.items() if _within_a_pixel(box, other) for s in own]
            paths = {sample.path for sample in near}
            if len(paths) >= enough and len(holders[box]) > 2 and self._main_object_moves(near):
                marks.append(box)
                affected |= paths
        if marks:
            top, left = np.min(marks, axis=0)[:2].tolist()
            bottom, right = np.max(marks, axis=0)[2:].tolist()
            message = (
                f"{count(len(affected), 'mask')} of {len(masks.samples):,} have foreground at "
                f"rows {top}-{bottom - 1}, columns {left}-{right - 1}"
            )
            examples = [masks.show(path) for path in sorted(affected)[:5]]
            details = {
                "masks": len(affected),
                "box": [top, left, bottom, right],
                "examples": examples,
            }
            yield Problem(masks.layout.folder, message, details, related=tuple(sorted(affected)))

    def _main_object_moves(self, samples: list[Sample]) -> bool:
        """In a video from a fixed camera, everything recurs."""
        mains = np.array([sample.record.measures[self.name][0] for sample in samples])
        return bool(np.ptp(mains, axis=0).max() > 4)

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        return "It is probably burned-in text or a logo, which the model will learn to segment."


def _within_a_pixel(one: _Box, other: _Box) -> bool:
    return abs(one[0] - other[0]) <= 1 and all(
        abs(a - b) <= 1 for a, b in zip(one, other, strict=True)
    )
