from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count


class UncheckedChange(Rule):
    """Changed data that `--staged` or `--since` could not check.

    ## What it finds
    New masks outside the config's globs or in a format that masklint does not read, DVC data that
    the disk does not hold as recorded, and a submodule's commit that has not been fetched. It is a
    warning if nothing says that the files belong to a dataset.

    ## Why it matters
    The change would pass, though nobody has looked at its data.

    ## How to fix it
    Each message names the next step. If the files are no part of a dataset, add them to `exclude`.
    """

    name = "unchecked-change"
    severity = "error"
    headline = "changed data was not checked"
    judges_non_masks = True

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for paths, reason, may_be_masks in masks.layout.unchecked_changes:
            more = f"with {count(len(paths) - 1, 'more file')}: " if paths[1:] else ""
            problem = Problem(paths[0], more + reason, {"files": len(paths)})
            problem.severity = None if may_be_masks else "warning"
            yield problem
