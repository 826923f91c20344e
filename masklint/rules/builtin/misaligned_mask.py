import math
from collections.abc import Collection, Iterator

from masklint.measure.alignment import Fit, measure_fit
from masklint.rules import Mask, MaskSet, Picture, Problem, Rule

# The limits are on the scores of `Fit`, where chance gives 0, give or take 1.

#: An outline with this score follows edges. One try seldom gets it by chance.
_FOLLOWS_EDGES = 2.5
#: Even the best of all poses seldom gets this score by chance. It takes that to name one.
_SURE = 4
#: Two scores that are closer than this are about equal.
_MIN_LEAD = 2
#: What the best of many tries gains by chance: of dozens nearby, and of thousands of shifts.
_NEARBY_HANDICAP = 1.5
_SHIFT_HANDICAP = 2.5

#: The share of a set's masks that follow edges. Below the first, edges do not predict its masks.
#: Below the second they predict only some, and another pose has to be _SURE.
_MIN_PREDICTED, _WELL_PREDICTED = 1 / 3, 2 / 3
#: Fewer masks cannot show that edges predict them, so each needs a score that chance never gives.
_MIN_MASKS = 6
_MIN_SCORE_IF_FEW = 6


class MisalignedMask(Rule):
    """A mask that fits its image far better flipped, turned or shifted.

    ## What it finds
    With `--deep`: a mask whose outline follows the image's edges much better in another pose.
    No model is used. A mask that is only too tight or too wide is not reported, and nor is any
    mask of a set whose outlines seldom follow edges in any pose.

    `details.transform` names what would bring the mask back. It is absent if the evidence is
    slight, or if two poses fit about equally, as they do for a symmetric object.

    ## Why it matters
    The label marks the wrong pixels, and nothing crashes.

    ## How to fix it
    Look at the overlay in `masklint report`. If it is off, apply the transform, and find the
    export step that mixed up the axes.
    """

    name = "misaligned-mask"
    headline = "{masks} fit{s} the image better in another pose"
    superseded_by = ("not-a-mask", "exif-orientation", "size-mismatch")
    deep = True

    def measure_pair(self, image: Picture, mask: Mask) -> Fit | None:
        return measure_fit(image, mask)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        measures = ((s.path, (s.pair_measures or {}).get(self.name)) for s in masks.samples)
        yield from judge_fits({path: Fit(*measure) for path, measure in measures if measure})


def judge_fits(fits: dict[str, Fit]) -> Iterator[Problem]:
    """Yield a problem for each misaligned mask, given the fits of one set by path."""
    min_score = _min_score(fits.values())
    for path, fit in fits.items():
        if problem := _judge(path, fit, min_score):
            yield problem


def _min_score(fits: Collection[Fit]) -> float:
    """Return the score that another pose needs in this set."""
    predicted = _predicted_share(fits)
    if predicted < _MIN_PREDICTED:
        return math.inf
    if len(fits) < _MIN_MASKS:
        return _MIN_SCORE_IF_FEW
    return _FOLLOWS_EDGES if predicted >= _WELL_PREDICTED else _SURE


def _predicted_share(fits: Collection[Fit]) -> float:
    """Return the share of masks that follow edges. Any pose counts: a whole set may be mirrored."""
    follow = (fit.in_place >= _FOLLOWS_EDGES or max(_moves(fit).values()) >= _SURE for fit in fits)
    return sum(follow) / max(1, len(fits))


def _moves(fit: Fit) -> dict[str, float]:
    """Return the score of each transform, made comparable."""
    return {**fit.poses, "shift": fit.shifted - _SHIFT_HANDICAP}


def _judge(path: str, fit: Fit, min_score: float) -> Problem | None:
    moves = _moves(fit)
    transform = max(moves, key=moves.__getitem__)
    lead = moves[transform] - max(fit.in_place, fit.nearby - _NEARBY_HANDICAP)
    if moves[transform] < min_score or lead < _MIN_LEAD:
        return None
    details: dict[str, object] = {"lead": round(lead, 1)}
    if not _is_sure(fit, transform):
        how = "in another pose, but it is not clear which"
    elif transform == "shift":
        how = f"after a shift of about {_describe(*fit.shift)}"
        details |= {"transform": transform, "shift": list(fit.shift)}
    else:
        how = f"after a {transform.replace('-', ' ')}"
        details |= {"transform": transform}
    return Problem(path, f"it follows the image's edges better {how}", details, lead)


def _is_sure(fit: Fit, transform: str) -> bool:
    """Return whether the transform fits well, and nothing else fits about as well."""
    moves = _moves(fit)
    score = moves.pop(transform)
    # A round object that was shifted may by chance lie where a flip would put it.
    if transform != "shift" and fit.shifted >= score:
        return False
    rival = max(*moves.values(), fit.nearby, fit.shifted_elsewhere - _SHIFT_HANDICAP)
    return score >= max(_SURE, rival + _MIN_LEAD)


def _describe(rows: int, columns: int) -> str:
    moves = ((rows, "down", "up"), (columns, "right", "left"))
    return " and ".join(f"{abs(by)} px {on if by > 0 else back}" for by, on, back in moves if by)
