from collections.abc import Iterator
from statistics import median

import numpy as np

from masklint.formats.raster import Value
from masklint.model.scheme import foreground_pixels
from masklint.rules import Mask, MaskSet, Problem, Rule, Sample
from masklint.wording import percent

_MIN_MASKS = 3
# Cells that fill a section leave more of its border to their membranes than this allows.
_MIN_BORDER_SHARE = 0.9
_MIN_AREA = 0.6


class InvertedSet(Rule):
    """A set whose foreground, or whose ignore value, is really its background.

    ## What it finds
    A set in which one value other than 0 covers most of each mask and nearly all of its border,
    around objects of 0. Subtracting 1 from 8-bit ids does that, and so does drawing black on
    white. There is one finding per set.

    ## Why it matters
    Scores measure the background, and look excellent. Where 255 is ignored, no background is
    learnt at all.

    ## How to fix it
    Look at a mask. If the objects are 0, run `masklint fix` with the `--map` that the finding
    gives. If this is meant, as for inpainting, ignore the rule.
    """

    name = "inverted-set"
    headline = "the background seems to be the foreground"

    def measure(self, mask: Mask) -> float | None:
        """Return the share of the border that has the commonest value, unless that is 0."""
        ground, plane = mask.tally.commonest, mask.plane
        if ground <= 0 or ground < max(mask.tally.classes, default=0):
            return None
        border = np.concatenate([plane[..., [0, -1], :].ravel(), plane[..., [0, -1]].ravel()])
        return round(float(np.mean(border > ground / 2)), 3)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        binary = scheme.kind == "binary"
        white = 255 if 255 in scheme.values else None
        ground = scheme.foreground if binary else scheme.ignore or white
        if scheme.colour or scheme.kind not in ("binary", "classes") or not ground or ground < 0:
            return
        # Scribbles on an ignored ground fill no region.
        marked = [s for s in masks.samples if len(s.record.tally.classes) > 1]
        if len(marked) < _MIN_MASKS or 0 not in scheme.values:
            return
        border = median(sample.record.measures.get(self.name, 0) for sample in marked)
        if border < _MIN_BORDER_SHARE:
            return
        area = median(_area(sample, masks, ground) for sample in marked)
        if area >= _MIN_AREA:
            others = [value for value in scheme.values if value != ground]
            ids = [v + 1 for v in others] if ground == scheme.ignore else range(1, len(others) + 1)
            shifted = [f"{value}:{id_}" for value, id_ in zip(others, ids, strict=True)]
            spelt = ",".join([f"{ground}:0", *shifted])
            message = (
                f"{ground} covers {percent(area)} of a typical mask and {percent(border)} of its "
                "border, as a background does. If it is one, "
                f"`masklint fix --map {spelt}` makes it 0"
            )
            yield Problem(
                masks.layout.folder, message, {"value": ground, "fix_with": f"--map {spelt}"}
            )


def _area(sample: Sample, masks: MaskSet, ground: Value) -> float:
    record, scheme = sample.record, masks.scheme
    binary = scheme.kind == "binary"
    pixels = foreground_pixels(record, scheme) if binary else record.tally.count((ground,))
    return pixels / record.tally.pixels
