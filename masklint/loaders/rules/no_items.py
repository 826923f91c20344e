from collections.abc import Iterator

from masklint.loaders.rules.base import LoaderRule
from masklint.rules import MaskSet, Problem


class NoItems(LoaderRule):
    """A loader that yields nothing.

    ## Why it matters
    An epoch then ends at once, and nothing is learnt.

    ## How to fix it
    Check the line that lists the files: its folder, and the extension in its pattern. In a
    DataLoader, `drop_last=True` drops a set that is smaller than a batch.
    """

    name = "no-items"
    headline = "the loader is empty"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if not masks.samples and not self.draw.crashes:
            yield Problem(masks.layout.folder, "it yields no items")
