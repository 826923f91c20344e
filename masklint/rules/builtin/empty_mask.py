import math
from collections.abc import Iterator, Sequence

from masklint.discovery.vocabulary import is_negative_name
from masklint.model.finding import Finding
from masklint.rules import MaskSet, Problem, Rule
from masklint.storage.paths import parent
from masklint.wording import percent

_MAX_NAMED_VALUES = 2  # the background and the ignore value; more are noise
# Nobody looks at more empty masks than this one by one, or at a dozen if they are that common.
_MAX_LISTED = 50
_MANY_MASKS, _COMMON_SHARE = 12, 0.3


class EmptyMask(Rule):
    """A mask with no foreground.

    ## What it finds
    Masks that hold only background or the ignore value. It is an error when every mask of the
    set is empty, unless they lie in a folder of negatives, such as `normal` or `good`.
    A 0/1 mask looks black, but is not empty. Many empty masks give one finding for their set.

    ## Why it matters
    `mask == mask.max()` makes an empty mask all foreground, and `mask / mask.max()` makes it NaN.
    It may also be a failed export.

    ## How to fix it
    Export the mask again. If empty masks are right, as for healthy cases or tiles, set `max-share`
    to the share that you accept, or ignore the rule for their folder under `per-path-ignores`.
    """

    name = "empty-mask"
    headline = "{masks} {are} empty"
    superseded_by = ("non-finite", "non-binary", "single-value")
    defaults = {"max-share": 0.0}

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        empty = [s for s, area in zip(masks.samples, masks.areas, strict=True) if not area]
        if len(empty) <= self.options["max-share"] * len(masks.samples):
            return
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

    def merge(self, findings: Sequence[Finding], masks: MaskSet) -> Problem | None:
        number, share = len(findings), len(findings) / len(masks.samples)
        if number <= _MAX_LISTED and (number < _MANY_MASKS or share < _COMMON_SHARE):
            return None
        message = f"{percent(share)} of the masks are empty, such as {masks.show(findings[0].path)}"
        if share < 1:
            limit = math.ceil(10 * share) / 10
            message += f". If that is right, set `max-share = {limit}` under [rules.{self.name}]"
        paths = [masks.show(finding.path) for finding in findings]
        return Problem(masks.layout.folder, message, {"merged": number, "paths": paths})


def _is_negative(path: str, masks: MaskSet) -> bool:
    return any(map(is_negative_name, parent(path)[len(parent(masks.layout.root)) :].split("/")))
