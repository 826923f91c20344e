import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from masklint.rules import Mask, MaskSet, Problem, Rule
from masklint.storage.paths import name_of
from masklint.wording import count

_MARGIN = 0.25  # of each side: captions and logos keep clear of the middle
_MAX_MARK_AREA = 0.02  # of the picture: a larger island is an object
_MAX_MARKS = 12  # per mask, the largest: it caps the record's size
_GRID = 12  # cells per side. Text changes from scan to scan, so marks are counted by the cell
_MARGIN_CELLS = round(_GRID**2 * (1 - (1 - 2 * _MARGIN) ** 2))
_MIN_MASKS, _MIN_SHARE = 5, 0.15  # fewer masks with a mark in one cell may be chance
# Scattered objects, such as nuclei, put marks in many cells. Print has to stand out from those.
_USUAL_QUANTILE, _TIMES_USUAL = 2 / 3, 4
_MIN_REPEATS, _MIN_REPEAT_SHARE = 3, 0.03  # of the very same box, among a cell's masks
_STILL_PIXELS = 4  # an outline that is drawn again wobbles by this much
_SAME_MARK_REACH = 1 / 3  # of a side: a line of text, but not the mark in another corner
_EXAMPLES = 5

_Cell = tuple[int, int]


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
        outer = ((boxes[:, 2:] < _MARGIN * size) | (boxes[:, :2] > (1 - _MARGIN) * size)).any(
            axis=1
        )
        marks = outer & (areas < _MAX_MARK_AREA * shape.height * shape.width)
        marks[areas.argmax()] = False
        chosen = marks.nonzero()[0]
        chosen = chosen[np.argsort(-areas[chosen], kind="stable")[:_MAX_MARKS]]
        return (boxes[[areas.argmax(), *chosen]] * shape.step).tolist() if len(chosen) else None

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if masks.scheme.kind != "binary":
            return
        cells = self._marks_by_cell(masks)
        if recurring := _recurring_cells(cells, sum(map(bool, masks.areas))):
            box = _box_around(recurring, cells)
            affected = sorted({mark.path for cell in recurring for mark in cells[cell]})
            message = (
                f"{count(len(affected), 'mask')} of {len(masks.samples):,} have small marks, "
                f"most in rows {box[0]}-{box[2] - 1}, columns {box[1]}-{box[3] - 1}, "
                f"as in {name_of(affected[0])}"
            )
            details = {
                "masks": len(affected),
                "box": box,
                "examples": list(map(masks.show, affected[:_EXAMPLES])),
            }
            yield Problem(masks.layout.folder, message, details, related=tuple(affected))

    def _marks_by_cell(self, masks: MaskSet) -> dict[_Cell, list[_Mark]]:
        cells = defaultdict(list)
        for sample in masks.samples:
            if boxes := sample.record.measures.get(self.name):
                rows, columns = sample.record.header.shape
                for box in boxes[1:]:
                    cell = (
                        _GRID * (box[0] + box[2]) // (2 * rows),
                        _GRID * (box[1] + box[3]) // (2 * columns),
                    )
                    cells[cell].append(_Mark(sample.path, tuple(box), boxes[0]))
        return cells


def _recurring_cells(cells: dict[_Cell, list[_Mark]], marked_masks: int) -> list[_Cell]:
    """Return the cells in which unusually many masks have a printed mark, the busiest first."""
    hits = {cell: len({mark.path for mark in marks}) for cell, marks in cells.items()}
    ranked = sorted([*hits.values(), *[0] * (_MARGIN_CELLS - len(hits))])
    usual = ranked[int(_MARGIN_CELLS * _USUAL_QUANTILE)]
    enough = max(_MIN_MASKS, _MIN_SHARE * marked_masks, _TIMES_USUAL * usual)
    return sorted(
        (cell for cell in cells if hits[cell] >= enough and _is_printed(cells[cell])),
        key=lambda cell: (-hits[cell], cell),
    )


def _box_around(recurring: list[_Cell], cells: dict[_Cell, list[_Mark]]) -> list[int]:
    """Return [top, left, bottom, right] of the marks in and near the busiest cell."""
    near = [cell for cell in recurring if math.dist(cell, recurring[0]) < _SAME_MARK_REACH * _GRID]
    boxes = np.array([mark.box for cell in near for mark in cells[cell]])
    return [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()]


def _is_printed(marks: list[_Mark]) -> bool:
    """Print recurs to the pixel while the main object moves. Anatomy and still scenes do not."""
    box, repeats = Counter(mark.box for mark in marks).most_common(1)[0]
    mains = np.array([mark.main for mark in marks if mark.box == box])
    enough = max(_MIN_REPEATS, _MIN_REPEAT_SHARE * len({mark.path for mark in marks}))
    return repeats >= enough and bool(np.ptp(mains, axis=0).max() > _STILL_PIXELS)
