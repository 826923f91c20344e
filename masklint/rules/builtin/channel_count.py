from masklint.rules import MaskSet, Problem, Record, Rule, Sample, Scheme
from masklint.schemes.palettes import colour_map_levels


class ChannelCount(Rule):
    """A mask with channels that it does not need.

    ## What it finds
    Equal RGB channels, an alpha channel that is not the label, a label held in alpha, or colour
    in a set that is not a `colours` set. Plain RGB is right in a `colours` set.

    ## Why it matters
    The mask loads as (height, width, channels), and the loss crashes or silently broadcasts.
    Converting to grey erases a label that is held in alpha.

    ## How to fix it
    Run `masklint fix`, which keeps the label and drops the rest. A cut-out, whose colours are a
    photo, needs `--kind binary` as well.
    """

    name = "channel-count"
    severity = "error"
    headline = "{masks} {have} needless channels"
    superseded_by = ("not-a-mask",)
    remedy = "clean"

    def check_mask(self, sample: Sample, masks: MaskSet) -> Problem | None:
        record = sample.record
        if record.header.channels == 1 or masks.scheme.layered:
            return None
        if not (fault := _fault(record, masks.scheme)):
            return None
        cause, message = fault
        return Problem(sample.path, message, {"cause": cause, "channels": record.header.channels})


def _fault(record: Record, scheme: Scheme) -> tuple[str, str] | None:
    channels = record.header.channels
    colours = scheme.colour and scheme.kind != "binary"
    if record.alpha == "cut-out":
        return "label-in-alpha", "the label is in the alpha channel, and the colours are a photo"
    if record.layout == "alpha":
        return "label-in-alpha", "the label is in the alpha channel"
    if record.layout == "equal" and not colours:
        alpha = ", and alpha" if record.alpha != "none" else ""
        return "equal-channels", f"{channels - bool(alpha)} equal channels{alpha}"
    classes = record.tally.classes if record.layout == "colour" and not scheme.colour else ()
    if len(classes) > 1 and 0 not in classes and (found := colour_map_levels(classes)):
        return "colour", f"it was saved through matplotlib's {found[0]} colour map"
    if record.alpha != "none":
        return "alpha", "an alpha channel that is not the label"
    if record.layout == "colour" and not colours:
        binary = scheme.kind == "binary"
        return "colour", "a binary mask in colour" if binary else "colour, in a set without it"
    return None
