import math
from collections.abc import Iterator

from masklint.formats.raster import Value
from masklint.loaders.rules.base import VALUE_RULES, LoaderRule
from masklint.measure.distances import SMALLEST_BRIGHT_LEVEL, TOLERANCE
from masklint.measure.tally import Tally
from masklint.model.scheme import is_id_like
from masklint.rules import MaskSet, Problem
from masklint.wording import some

#: Half precision moves an id that was divided by 255 less than this.
_ID_ERROR = 0.1


class ShrunkLabels(LoaderRule):
    """Labels that were divided by 255.

    ## Why it matters
    A foreground of 0.004 is background to the loss, and `.long()` makes it 0.

    ## How to fix it
    Do not divide the mask by 255, as ToTensor does: convert it with
    `torch.from_numpy(np.array(mask))`.
    """

    name = "shrunk-labels"
    headline = "the labels were divided by 255"
    explains = (*VALUE_RULES, "smooth-resize")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        tallies = [sample.record.tally for sample in masks.samples]
        top = max((tally.high for tally in tallies), default=0)
        if not 0 < top <= 1:
            return
        levels = sorted({value for tally in tallies for value in tally.classes if 0 < value < 1})
        if top * 255 < SMALLEST_BRIGHT_LEVEL:
            levels = levels or [top]
        elif masks.scheme.is_graded or not _are_divided_ids(levels) or _has_near_white(tallies):
            return
        spelt = some(levels, 3, lambda value: f"{value:.2g} ({value * 255:.3g}/255)")
        yield Problem(masks.layout.folder, f"the foreground is {spelt}", {"values": levels})


def _are_divided_ids(levels: list[Value]) -> bool:
    ids = tuple(round(level * 255) for level in levels)
    whole = all(math.isclose(v * 255, round(v * 255), abs_tol=_ID_ERROR) for v in levels)
    return whole and bool(ids) and ids[0] < SMALLEST_BRIGHT_LEVEL and is_id_like((0, *ids))


def _has_near_white(tallies: list[Tally]) -> bool:
    """JPEG leaves values just below white, as it does just above black. Ids do not."""
    return any(1 - TOLERANCE / 255 < value < 1 for tally in tallies for value in tally.values)
