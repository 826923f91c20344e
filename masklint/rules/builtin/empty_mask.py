from collections.abc import Iterator

from masklint.discovery.vocabulary import is_negative_name
from masklint.rules import MaskSet, Problem, Rule
from masklint.storage.paths import parent

_MAX_NAMED_VALUES = 2  # the background and the ignore value; more are noise


class EmptyMask(Rule):
    """A mask with no foreground.

    ## What it finds
    Masks that hold only background or the ignore value. It is an error when every mask of the
    set is empty, unless they lie in a folder of negatives, such as `normal` or `good`.
    A 0/1 mask looks black, but is not empty.

    ## Why it matters
    `mask == mask.max()` makes an empty mask all foreground, and `mask / mask.max()` makes it NaN.
    It may also be a failed export.

    ## How to fix it
    Export the mask again. If it is rightly empty, as for a healthy case, ignore the rule for its
    folder under `per-path-ignores`.
    """

    name = "empty-mask"
    headline = "{masks} {are} empty"
    superseded_by = ("non-finite", "non-binary", "single-value")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        empty = [s for s, area in zip(masks.samples, masks.areas, strict=True) if not area]
        everywhere = len(empty) == len(masks.samples)
        for sample in empty:
            tally, values = sample.record.tally, "background"
            if tally.distinct <= _MAX_NAMED_VALUES:
                values = " or ".join(map(masks.scheme.label, tally.values))
            if everywhere and not _is_negative(sample.path, masks):
                message = f"every pixel is {values}, and no mask of the set has foreground"
                yield Problem(sample.path, message, severity="error")
            else:
                yield Problem(sample.path, f"every pixel is {values}")


def _is_negative(path: str, masks: MaskSet) -> bool:
    return any(map(is_negative_name, parent(path)[len(parent(masks.layout.root)) :].split("/")))
