import re
from collections.abc import Iterator, Sequence

from masklint.loaders.rules.base import LoaderRule
from masklint.model.finding import Finding
from masklint.rules import MaskSet, Problem
from masklint.wording import count

#: What torch and numpy say when they cannot stack a batch. The last comes from a worker process.
_UNEQUAL_SIZES = re.compile(
    "stack expects each tensor to be equal size|all input arrays must have the same shape"
    "|Trying to resize storage that is not resizable"
)


class ItemCrash(LoaderRule):
    """An item that raises an error, exits or is None.

    ## Why it matters
    Training stops when it gets there, which may be hours in.

    ## How to fix it
    Mend the line that is named. For a missing file, that is the one that builds its name. For an
    index out of range, it is `__len__`. For None, add the `return`.
    """

    name = "item-crash"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for member, error in self.draw.crashes.items():
            details = {"cause": "unequal-sizes"} if _UNEQUAL_SIZES.search(error) else {}
            yield Problem(member.key, error, details)

    def heading(self, findings: Sequence[Finding]) -> str:
        return f"the loader fails on {count(len(findings), 'item')}"
