from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count, some

_MAX_DETAILED = 1000  # a list for another dataset is dead throughout


class DeadEntry(Rule):
    """A list of pairs or splits that names files which do not exist.

    ## What it finds
    Entries of `--pairs`, `--split` and `ImageSets` files that match no file. There is one finding
    per list. A pair with one side missing is a `missing-mask` or `missing-image`.

    ## Why it matters
    A loader that follows the list crashes, or quietly trains on less than you think.

    ## How to fix it
    Restore the files, or remove the entries.
    """

    name = "dead-entry"
    severity = "error"
    headline = "{files} list{s} samples that do not exist"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for path, entries in masks.layout.dead_entries:
            message = f"{count(len(entries), 'dead entry', 'dead entries')}: {some(entries, 3)}"
            details = {"count": len(entries), "entries": list(entries[:_MAX_DETAILED])}
            yield Problem(path, message, details, len(entries), related=(masks.layout.folder,))
