from collections.abc import Iterator

from masklint.rules import Clean, MaskSet, Problem, Rule


class ColourMap(Rule):
    """Masks that were saved through a colour map.

    ## What it finds
    A set whose colours all lie on a common map of matplotlib's, such as viridis or jet, as
    `plt.imsave` writes them. It is an error for a binary mask, and a warning for several classes,
    which may have been given these colours on purpose. There is one finding per set.

    ## Why it matters
    The background is not black, so `mask > 0` selects everything.

    ## How to fix it
    `masklint fix` writes two colours as 0/1. With more, `masklint fix --to-ids` numbers them in the
    map's order. Save masks with Pillow or OpenCV from now on.
    """

    name = "colour-map"
    severity = "error"
    headline = "the masks were saved through a colour map"
    superseded_by = ("stretched-levels",)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if not scheme.colour_map:
            return
        message = (
            f"these are the colours of matplotlib's {scheme.colour_map} colour map, in which the "
            f"background is {scheme.code(scheme.background)}"
        )
        details = {"colour_map": scheme.colour_map}
        if scheme.is_mapped_binary:
            yield Problem(masks.layout.folder, message, details, edit=Clean())
        else:
            message += ". `masklint fix --to-ids` makes ids of them"
            details["fix_with"] = "--to-ids"
            yield Problem(masks.layout.folder, message, details, severity="warning")
