from collections.abc import Iterator
from statistics import median

from masklint.measure.alignment import Fit, measure_fit
from masklint.rules import Mask, MaskSet, Picture, Problem, Rule

# A set's sharpness is the median of `Fit.sharpness`. The lower it is, the more gain it takes.
_SHARP_SET = 3.5  # below it, outlines follow edges loosely, as in ultrasound
_SHARP_SHIFT_GAIN, _LOOSE_SHIFT_GAIN = 1.15, 1.75
_VAGUE_SET = 1.5  # below it, outlines avoid the edges, as a trimap's do
_VAGUE_TRANSFORM_GAIN = 1.25
_SHIFT_HANDICAP = 1.25  # the best of thousands of shifts beats the best of seven poses by chance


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
        sharpness = median([fit.sharpness for fit in fits.values()] or [0])
        for path, fit in fits.items():
            if problem := _judge(path, fit, sharpness):
                yield problem


def _judge(path: str, fit: Fit, set_sharpness: float) -> Problem | None:
    min_shift_gain = _SHARP_SHIFT_GAIN if set_sharpness > _SHARP_SET else _LOOSE_SHIFT_GAIN
    min_transform_gain = 1 if set_sharpness > _VAGUE_SET else _VAGUE_TRANSFORM_GAIN
    shifted, transformed = (
        fit.shift_gain >= min_shift_gain,
        fit.transform_gain >= min_transform_gain,
    )
    if shifted and (not transformed or fit.shift_gain >= _SHIFT_HANDICAP * fit.transform_gain):
        gain, how = fit.shift_gain, f"shift of about {_describe(*fit.shift)}"
        details: dict[str, object] = {"transform": "shift", "shift": list(fit.shift)}
    elif transformed:
        gain, how = fit.transform_gain, fit.transform.replace("-", " ")
        details = {"transform": fit.transform}
    else:
        return None
    message = f"it fits {gain:.1f} times better after a {how}"
    return Problem(path, message, {**details, "gain": gain}, gain)


def _describe(rows: int, columns: int) -> str:
    moves = ((rows, "down", "up"), (columns, "right", "left"))
    return " and ".join(f"{abs(by)} px {on if by > 0 else back}" for by, on, back in moves if by)
