import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from masklint.rules import Mask, MaskSet, Problem, Rule
from masklint.storage.paths import name_of
from masklint.wording import count

_MIN_MASKS, _MIN_SHARE = 5, 0.15
_MAX_MARKS = 12
_GRID = 12


class _Mark(NamedTuple):
    path: str
    box: tuple[int, ...]
    main: list[int]


class RecurringMark(Rule):
    """A small mark at the same place in many masks.

    ## What it finds
    Small islands near the picture's edge that keep to one place while the main object moves.
    There is one finding per set.

    ## Why it matters
    It is usually burned-in text or a logo, which the model will learn to segment. The score
    then rewards it for that.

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
        marks = outer & (areas < 0.02 * shape.height * shape.width)
        marks[areas.argmax()] = False
        chosen = marks.nonzero()[0]
        chosen = chosen[np.argsort(-areas[chosen], kind="stable")[:_MAX_MARKS]]
        return (boxes[[areas.argmax(), *chosen]] * shape.step).tolist() if len(chosen) else None

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind != "binary":
            return
        # Text changes from scan to scan, so marks are counted by the cell of a coarse grid.
        cells: dict[tuple[int, int], list[_Mark]] = defaultdict(list)
        for sample in masks.samples:
            if boxes := sample.record.measures.get(self.name):
                rows, columns = sample.record.header.shape
                for box in boxes[1:]:
                    cell = (
                        _GRID * (box[0] + box[2]) // (2 * rows),
                        _GRID * (box[1] + box[3]) // (2 * columns),
                    )
                    cells[cell].append(_Mark(sample.path, tuple(box), boxes[0]))
        hits = {cell: len({mark.path for mark in marks}) for cell, marks in cells.items()}
        usual = sorted([*hits.values(), *[0] * (_GRID * _GRID * 3 // 4 - len(hits))])[
            _GRID * _GRID // 2
        ]
        enough = max(_MIN_MASKS, _MIN_SHARE * sum(map(bool, masks.areas)), 4 * usual)
        hot = sorted(
            (cell for cell in cells if hits[cell] >= enough and _is_printed(cells[cell])),
            key=lambda cell: (-hits[cell], cell),
        )
        if hot:
            marks = [mark for cell in hot for mark in cells[cell]]
            nearby = np.array(
                [m.box for c in hot if math.dist(c, hot[0]) < _GRID / 3 for m in cells[c]]
            )
            box = [*nearby[:, :2].min(axis=0).tolist(), *nearby[:, 2:].max(axis=0).tolist()]
            affected = sorted({mark.path for mark in marks})
            message = (
                f"{count(len(affected), 'mask')} of {len(masks.samples):,} have small marks, "
                f"most in rows {box[0]}-{box[2] - 1}, columns {box[1]}-{box[3] - 1}, "
                f"as in {name_of(affected[0])}"
            )
            details = {
                "masks": len(affected),
                "box": box,
                "examples": list(map(masks.show, affected[:5])),
            }
            yield Problem(masks.layout.folder, message, details, related=tuple(affected))


def _is_printed(marks: list[_Mark]) -> bool:
    """Print recurs to the pixel while the main object moves. Anatomy and still scenes do not."""
    box, repeats = Counter(mark.box for mark in marks).most_common(1)[0]
    mains = np.array([mark.main for mark in marks if mark.box == box])
    return repeats >= max(3, 0.03 * len({mark.path for mark in marks})) and bool(
        np.ptp(mains, axis=0).max() > 4
    )
