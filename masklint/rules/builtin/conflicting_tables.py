from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule


class ConflictingTables(Rule):
    """Class tables of one set that disagree.

    ## What it finds
    Tables in a set's splits or cases that give one value different names, or one name different
    values. labelme's `json_to_dataset` numbers the classes of each image afresh. There is one
    finding per set.

    ## Why it matters
    One value means different classes in different masks, and nothing crashes.

    ## How to fix it
    Export all masks again with one list of classes.
    """

    name = "conflicting-tables"
    severity = "error"
    headline = "the class tables disagree"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if conflict := masks.scheme.table_conflict:
            tables = tuple(masks.layout.class_tables)
            message = f"{conflict}. Export all masks with one list of classes"
            yield Problem(masks.layout.folder, message, {"tables": len(tables)}, related=tables)
