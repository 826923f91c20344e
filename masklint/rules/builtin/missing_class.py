from collections import Counter, defaultdict
from collections.abc import Iterator

from masklint.formats.raster import Value
from masklint.model.layout import Split
from masklint.model.scheme import in_terms_of
from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count, some

_MAX_NAMED_SPLITS = 3  # train, val and test; the details hold any others


class MissingClass(Rule):
    """A class that one split has and another lacks.

    ## What it finds
    Classes that occur in the set but in no mask of some split. There is one finding per set.

    ## Why it matters
    A class that is absent from training cannot be learnt, and one that is absent from
    validation makes mean IoU undefined or flattering.

    ## How to fix it
    Split again, stratified by class.
    """

    name = "missing-class"
    headline = "some classes are absent from a split"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if scheme.kind not in ("classes", "colours") or not masks.layout.splits:
            return
        if absent := _absent_classes(masks):
            sizes = Counter(
                split for sample in masks.samples for split in masks.layout.splits_of(sample.path)
            )
            message = "; ".join(
                f"{split.name} ({count(sizes[split], 'mask')}) lacks class "
                + some([scheme.label(value) for value in values])
                for split, values in list(absent.items())[:_MAX_NAMED_SPLITS]
            )
            details = {s.name: [scheme.code(v) for v in values] for s, values in absent.items()}
            yield Problem(masks.layout.folder, message, {"absent": details}, gist=str(details))


def _absent_classes(masks: MaskSet) -> dict[Split, list[Value]]:
    """Return the classes that each split lacks and another has, for the splits that lack any."""
    seen: dict[Split, set[Value]] = defaultdict(set)
    for sample in masks.samples:
        record = sample.record
        for split in masks.layout.splits_of(sample.path):
            seen[split].update(in_terms_of(record.tally.values, record, masks.scheme.colour))
    present = set().union(*seen.values()) & set(masks.scheme.values)
    absent = {split: sorted(present - values) for split, values in sorted(seen.items())}
    return {split: values for split, values in absent.items() if values}
