from collections.abc import Iterator
from statistics import median

from masklint.measure.alignment import Fit, measure_fit
from masklint.rules import Mask, MaskSet, Picture, Problem, Rule


class MisalignedMask(Rule):
    """A mask that fits its image far better flipped, turned or shifted.

    ## What it finds
    With `--deep`: a mask whose outline follows the image's edges much better in another pose.
    No model is used. `details.transform` names what would bring the mask back.

    ## Why it matters
    The label marks the wrong pixels, and nothing crashes.

    ## How to fix it
    Look at the overlay in `masklint report`. If it is off, apply the named transform, and find
    the export step that mixed up the axes.
    """

    name = "misaligned-mask"
    headline = "{masks} fit{s} the image better in another pose"
    superseded_by = ("not-a-mask", "exif-orientation", "size-mismatch")
    deep = True

    def measure_pair(self, image: Picture, mask: Mask) -> Fit | None:
        return measure_fit(image, mask)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        measures = ((s.path, (s.pair_measures or {}).get(self.name)) for s in masks.samples)
        fits = {path: Fit(*measure) for path, measure in measures if measure}
        # Where outlines follow edges loosely, as in ultrasound, it takes more to convince.
        sharpness = median([fit.sharpness for fit in fits.values()] or [0])
        shift_gain = 1.15 if sharpness > 3.5 else 1.75
        transform_gain = 1 if sharpness > 1.5 else 1.25  # a trimap's outline avoids the edges
        for path, fit in fits.items():
            if fit.transform_gain >= transform_gain and fit.shift_gain < max(
                shift_gain, 1.25 * fit.transform_gain
            ):
                gain, how = fit.transform_gain, fit.transform.replace("-", " ")
                details: dict[str, object] = {"transform": fit.transform}
            elif fit.shift_gain >= shift_gain:
                gain, how = fit.shift_gain, f"shift of about {_describe(*fit.shift)}"
                details = {"transform": "shift", "shift": list(fit.shift)}
            else:
                continue
            message = f"it fits {gain:.1f} times better after a {how}"
            yield Problem(path, message, {**details, "gain": gain}, gain)


def _describe(rows: int, columns: int) -> str:
    moves = ((rows, "down", "up"), (columns, "right", "left"))
    return " and ".join(f"{abs(by)} px {on if by > 0 else back}" for by, on, back in moves if by)
