from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule


class UnreadableFile(Rule):
    """A mask or image that cannot be read.

    ## What it finds
    Files that are truncated, empty, not an image, a dangling link, a Git LFS pointer, or past the
    size limit. Of an image only the header is read, unless `--deep` is given.

    ## Why it matters
    Training crashes on it, perhaps hours in.

    ## How to fix it
    Each message names the next step. `--max-pixels` raises the size limit.
    """

    name = "unreadable-file"
    severity = "error"
    headline = "{files} cannot be read"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for path, cause in masks.unreadable.items():
            yield Problem(path, cause)
