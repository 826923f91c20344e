from collections.abc import Iterator

from masklint.config.classes import is_binding
from masklint.rules import Clean, MaskSet, Problem, Rule


class ClassTableMismatch(Rule):
    """A class table that does not fit the masks.

    ## What it finds
    A table, found beside the data or passed to `--classes`, that most masks contradict. The
    scheme is then inferred instead. Colours that are nearly right still lend their names.
    It is an error for `dataset.json`, because nnU-Net rejects any value that is not listed there.

    ## Why it matters
    A loader that looks values up in the table finds no class for them, and usually makes them
    background.

    ## How to fix it
    Correct the table, or make the masks follow its order with `masklint fix --to-ids`.
    """

    name = "class-table-mismatch"
    headline = "the class table does not fit the masks"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if scheme.table_misfit:
            details = {"table": masks.show(scheme.table)}
            problem = Problem(
                masks.layout.folder, scheme.table_misfit, details, gist=scheme.table_misfit
            )
            problem.related = (scheme.table,)
            if is_binding(scheme.table):
                problem.severity = "error"
                # Another encoding of a binary set is all that `fix` changes unasked.
                problem.edit = Clean() if scheme.kind == "binary" else None
            yield problem
