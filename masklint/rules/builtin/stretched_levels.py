from collections.abc import Iterator

from masklint.rules import MaskSet, Problem, Rule


class StretchedLevels(Rule):
    """Masks that were each stretched to the full range before they were saved.

    ## What it finds
    A set in which every mask reaches 255, or the end of a colour map, in even steps whose size
    differs from file to file. `plt.imsave` and min-max scaling do that. There is one finding per
    set.

    ## Why it matters
    The top value is whichever id is highest in each file, so one value means several classes.

    ## How to fix it
    Save the masks again from their ids, without scaling. The files no longer say which id was the
    highest, so `fix` cannot undo it. If each level is an object, declare `--kind instances`.
    """

    name = "stretched-levels"
    severity = "error"
    headline = "each mask's levels were stretched by themselves"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if conflict := masks.scheme.stretch_conflict:
            yield Problem(masks.layout.folder, f"{conflict}. Save the ids again, without scaling")
