from collections.abc import Iterator

from masklint.model.scheme import in_terms_of
from masklint.rules import MaskSet, Problem, Rule

_MIN_MASKS = 2  # a lone tile may well lie within one class


class SingleValue(Rule):
    """A set in which every mask is one value all over.

    ## What it finds
    A set without a single outline. There is one finding per set. Masks that are all background
    are left to `empty-mask`.

    ## Why it matters
    There is nothing to segment. The export failed, or these are labels for whole images.

    ## How to fix it
    Export the masks again, and check that the shapes are drawn above the background.
    """

    name = "single-value"
    severity = "error"
    headline = "every mask is a single value"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        records, scheme = [sample.record for sample in masks.samples], masks.scheme
        if len(records) < _MIN_MASKS or any(record.tally.distinct > 1 for record in records):
            return
        values = sorted({in_terms_of(r.tally.values, r, scheme.colour)[0] for r in records})
        if values != [0]:
            yield Problem(
                masks.layout.folder,
                f"each of the {len(records):,} masks is one value all over: "
                f"{scheme.examples(values)}. Export them again",
                {"values": [scheme.code(value) for value in values]},
                explains=tuple(masks.by_path),
            )
