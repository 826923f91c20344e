"""Whether JPEG, blur or a soft brush accounts for every pixel that a cleaning changed.

Damage is indiscriminate and labels are deliberate. So a cause first has to show all over the file,
and then explains only the pixels that it could have made. Errors are on the scale of 0 to 255.
The limits answer to the scorecard in `benchmarks`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from masklint.errors import PossibleClassError, RefusedError
from masklint.formats.raster import Array
from masklint.repair.residuals import Comparison

NoiseCause = Literal["jpeg", "blur", "soft-brush"]
WAY_FORWARD = "If it is noise, pass --kind binary or --classes"
#: For masks of several labels, which --kind binary would merge.
LIST_CLASSES = "If it is noise, list the true classes in --classes"
_TO_THRESHOLD = "To threshold it, pass --kind binary"

# JPEG
#: Its noise fills blocks of 8 pixels, or 16 with chroma, and reaches one further in decoding.
_BLOCK_REACH = 17
#: It changes at least this share of the pixels that lie a few pixels from an edge.
_MIN_HALO_SHARE = 0.08
#: Its ringing peaks at this many times the error that a tenth of those pixels exceed.
_RINGING_PEAK = 5
#: With more of a file changed, too little is flat to show that each label has one value.
_MAX_NOISY_SHARE = 0.35
#: Saving a JPEG again leaves dust this faint, anywhere.
_MAX_DUST = 3
_MIN_RINGING, _MIN_COLOUR_RINGING, _MAX_RINGING = 12, 24, 72

# Blur
#: Shrinking by eight without anti-aliasing still blends this share of the edges.
_MIN_SOFT_SHARE = 0.12
#: A mask enlarged four times has narrower edges. Wider ones are soft on purpose.
_MAX_EDGE_WIDTH = 5
#: No set of thin layers has this many values.
_MANY_VALUES = 24
_FEW_VALUES, _MAX_AVERAGED_SHARE = 5, 0.85
#: Lanczos overshoots by a seventh of the contrast. Halved chroma strays further from a blend.
_MAX_OVERSHOOT, _MAX_CHROMA_ERROR = 0.2, 0.4
#: The last lobe of Lanczos, and the foot of any blur, change a value by no more than this.
_BLUR_TAIL = 14
#: Sharp corners, and objects that the border cuts, fade before they end. They are a small part.
_MAX_TIP_SHARE, _FEW_TIPS = 0.03, 6

# A class inside the blur
#: Two flat pixels of one value are a region, but ringing makes this share flat, and this many.
_FLAT_BY_CHANCE, _MAX_FLAT_BY_CHANCE = 0.005, 24
_FLAT_BLOCK_SHARE = 0.12
#: With the classes given, it takes this many.
_MIN_REGION = 10
#: An edge narrower than this cannot fill 3x3 pixels.
_NARROW_EDGE = 1.3
#: A ledge is a step of less than this share of those beside it. Corners and near misses of two
#: edges make a few, and a rim makes many. A level one is a patch on the edge.
_LEDGE, _MAX_LEDGE_SHARE = 0.9, 0.06
_LEVEL_LEDGE, _MIN_LEDGES = 0.25, 4
#: Blur puts a third of an edge's pixels in the middle third of its values. A rim too thin for a
#: ledge puts more there: these are (least width, least share), for a blurred rim and for a
#: sharp one under JPEG.
_RIM_SIGN, _SHARP_RIM_SIGN = (1.25, 0.42), (0.45, 0.8)
_SLOPE_FOOT = 0.094

# A soft brush
#: Its edges are narrower than this. So are a few filters', but those widen what is thin.
_MAX_BRUSHED_WIDTH = 0.8
#: Its stray dabs are few, in all and beside the pixels of its edges.
_MAX_DABS, _MAX_DAB_SHARE = 150, 0.15


def find_noise_cause(
    comparison: Comparison, lossy: bool, listed: Array | None
) -> NoiseCause | Literal["asked"]:
    """Raises RefusedError unless every change is accounted for.

    With `listed`, the classes that the user gave, any other value may go unless it fills a region.
    """
    noise = _Noise(comparison, lossy)
    changes = noise.changes
    explained = noise.rings | noise.blends
    if noise.is_blurred and listed is None:
        noise.refuse_soft_edges()
    noise.refuse_regions(strong_only=listed is not None)
    if listed is not None:
        explained |= ~np.isin(changes.values, listed)
    elif not noise.is_blurred and not noise.ringing:
        raise RefusedError(noise.describe(~explained, "edges are sharp, so {} may be a class"))
    elif noise.is_blurred:
        noise.refuse_rims()
    if explained.all() and not (noise.rings | noise.blends).all():
        return "asked"
    if explained.all():
        return "jpeg" if lossy or (noise.ringing and not noise.is_blurred) else "blur"
    if noise.are_dabs(~explained):
        return "soft-brush"
    if listed is not None:
        raise RefusedError(
            noise.describe(~explained, "class {} would be erased", "Export it again")
        )
    raise PossibleClassError(noise.describe(~explained, "thin part of about {} may be a class"))


@dataclass
class _Noise:
    comparison: Comparison
    lossy: bool

    def __post_init__(self) -> None:
        self.edges = self.comparison.edges()
        blur_reach = 2 + int(min(self.edges.width, _MAX_EDGE_WIDTH) * 0.85)
        ringing_reach = max(_BLOCK_REACH, 6 * blur_reach)  # the JPEG may have been enlarged
        residuals = self.comparison.residuals(blur_reach, ringing_reach)
        self.changes, self._halo, self._touching, self._has_plateau = residuals
        self._has_chroma = self.lossy and self.comparison.colour
        self._strong = self.changes.errors > self.comparison.faint

    @cached_property
    def ringing(self) -> float:
        """How far compression has moved values near edges: 0 if there is no sign of it."""
        halo = self._halo
        widespread = np.count_nonzero(halo) > _MIN_HALO_SHARE * len(halo)
        # A line that follows the edge is widespread too, but has one or two values.
        if not self.lossy and not (widespread and len(np.unique(halo)) > 3):
            return 0
        usual = float(np.percentile(halo, 90)) if len(halo) else 0
        least = _MIN_COLOUR_RINGING if self.comparison.colour else _MIN_RINGING
        return min(_MAX_RINGING, least + _RINGING_PEAK * usual)

    @cached_property
    def rings(self) -> Array:
        changes = self.changes
        # Ringing swings both ways, so it leaves some pixel of every 3x3 near its label.
        swings = ~changes.surrounded | self._has_chroma
        dust = (changes.errors <= _MAX_DUST) & ~changes.flat & self.lossy
        return (changes.near_edge & (changes.errors <= self.ringing) & swings) | dust

    @cached_property
    def is_blurred(self) -> bool:
        edges = self.edges
        if self._has_chroma:  # it is stored at half the resolution
            return True
        soft = edges.blurred if self.ringing else edges.touched
        if not edges.crossings or soft < _MIN_SOFT_SHARE * edges.crossings:
            return False
        # Thin layers each add a pixel to the edge's width, and touch only the next layer.
        # Blends are many for that width, and touch each other in every combination.
        touching = len(np.unique(self._touching))
        mingled = len(self._touching) >= max(3, touching) and touching > 2 * edges.width + 0.5
        values = len(np.unique(self.changes.values[np.isfinite(self.changes.off_blend)]))
        # Averaging 2x2 pixels gives few blends, but also leaves many edges hard. Layers leave none.
        if edges.touched < _MAX_AVERAGED_SHARE * edges.crossings:
            return mingled or values >= _FEW_VALUES
        return (mingled and values >= _FEW_VALUES) or values >= _MANY_VALUES

    @cached_property
    def blends(self) -> Array:
        """Which pixels blur could have made out of the labels around them."""
        changes = self.changes
        slack = _MAX_CHROMA_ERROR if self._has_chroma else _MAX_OVERSHOOT + self.ringing / 255
        blends, loose = changes.off_blend <= slack, changes.off_loose_blend <= slack
        if not self.is_blurred:
            # Ringing carries the odd pixel of an edge to the wrong side, if it is strong enough.
            strays = np.count_nonzero(blends & ~self.rings)
            few = strays <= _MAX_TIP_SHARE / 3 * self.edges.crossings
            close = len(self.comparison.levels) > 2 or self.ringing > _MAX_RINGING / 2
            return blends & bool(self.ringing and few and close)
        if self.ringing and not self.lossy and not self.comparison.colour:
            # Lanczos lifts a dot of any bright value to white, which then passes for a label.
            believed = changes.beside_broad_labels | ~self._strong
            blends, loose = blends & believed, loose & believed
        overshoots = (changes.off_loose_blend > 0) & (changes.errors <= 255 * _MAX_OVERSHOOT)
        blends |= loose & (overshoots | (changes.errors <= _BLUR_TAIL))
        tips = ~blends & ((loose & (changes.attached | ~self._strong)) | self._slivers(~blends))
        most = max(_FEW_TIPS, _MAX_TIP_SHARE * self.edges.strong_pixels)
        return blends | tips if np.count_nonzero(tips & self._strong) <= most else blends

    def _slivers(self, candidates: Array) -> Array:
        """Which pixels are blends with a label that is too thin there to show its own value.

        Among greys any value is such a blend, so there only the border is believed to cut so thin.
        """
        changes, comparison = self.changes, self.comparison
        if not comparison.colour:
            to_end = np.subtract(comparison.labels.shape, 1) - changes.positions
            to_border = np.minimum(changes.positions, to_end)[:, -2:].min(axis=1)
            candidates = candidates & (to_border <= np.where(changes.errors > _BLUR_TAIL, 0, 2))
        elif np.count_nonzero(candidates := candidates & ~self.rings) > self.edges.strong_pixels:
            return np.zeros_like(candidates)
        off = comparison.off_any_blend(changes.positions[candidates])
        candidates[candidates] = off <= np.maximum(self.ringing, changes.errors[candidates] / 8)
        return candidates

    def refuse_regions(self, strong_only: bool) -> None:
        """With the classes given, a faint shade of one of them is noise even if it is flat."""
        changes = self.changes
        if strong_only:
            if _most_repeats(changes.values[(flat := changes.flat & self._strong)]) >= _MIN_REGION:
                what = "region of {} is no listed class"
                raise RefusedError(self.describe(flat, what, "Add it to --classes"))
            return
        labels = self.comparison.labels
        covered = (
            len(changes.errors) > _MAX_NOISY_SHARE * labels.size
            or max(labels.shape) < 3 * _BLOCK_REACH
        )
        if self.lossy and covered and not self._has_chroma:
            everything = np.ones(len(changes.errors), bool)
            raise RefusedError(
                self.describe(everything, "noise covers too much to show if {} is a class")
            )
        faint = self.rings | (self.blends & (changes.errors <= _BLUR_TAIL))
        by_chance = min(_MAX_FLAT_BY_CHANCE, _FLAT_BY_CHANCE * len(faint))
        if self.lossy:  # it levels whole blocks beside an edge
            by_chance = len(faint) * (1 if self._has_chroma else _FLAT_BLOCK_SHARE)
        for flat, allowed in ((~faint, 0), (faint, by_chance)):
            if _most_repeats(changes.values[flat & changes.flat]) > max(1, allowed):
                what = "region of {} may be a class"
                raise PossibleClassError(self.describe(flat & changes.flat, what))

    def refuse_soft_edges(self) -> None:
        if not self._has_plateau and not self.ringing and not self.comparison.colour:
            raise RefusedError(f"it has a peak but no flat top, as a heatmap does. {_TO_THRESHOLD}")
        if self.edges.width > _MAX_EDGE_WIDTH:
            raise RefusedError(
                f"its edges are {self.edges.width:.0f} pixels wide, as in a soft mask. "
                f"{_TO_THRESHOLD}"
            )

    def refuse_rims(self) -> None:
        """A class that lies along an edge hides in its blur, but changes how the edge slopes."""
        if self._has_chroma:  # sharp brightness over blurred colour makes ledges too
            return
        ratios, width, colour = self.changes.step_ratio, self.edges.width, self.comparison.colour
        patch = self.changes.surrounded & ~self.changes.at_junction
        if width < _NARROW_EDGE and not colour and patch.any():
            raise PossibleClassError(self.describe(patch, "patch of about {} may be a class"))
        ledges, slopes = ratios < _LEDGE, np.count_nonzero(np.isfinite(ratios))
        many = max(_MIN_LEDGES, _MAX_LEDGE_SHARE * (3 if colour else 1) * slopes)
        level = not colour and np.count_nonzero(ratios < _LEVEL_LEDGE) >= _MIN_LEDGES
        if width > _MAX_BRUSHED_WIDTH and (level or np.count_nonzero(ledges) >= many):
            raise PossibleClassError(self.describe(ledges, "rim of about {} may be a class"))
        depths = self.changes.errors / self.changes.contrast
        on_slope, midway = int(np.count_nonzero(depths > _SLOPE_FOOT)), depths > 1 / 3
        width, share = on_slope / self.edges.crossings, np.count_nonzero(midway) / max(1, on_slope)
        signs = (_RIM_SIGN, _SHARP_RIM_SIGN) if self.ringing else (_RIM_SIGN,)
        gathered = any(width >= wide and share >= least for wide, least in signs)
        # Enlarging gives every edge the same few values, wherever they may fall.
        if gathered and not self.comparison.is_on_coarser_grid():
            raise PossibleClassError(self.describe(midway, "rim of about {} may be a class"))

    def are_dabs(self, chosen: Array) -> bool:
        """A soft brush leaves a few hairline dabs, of many values. A class has one value."""
        if not self.is_blurred or self.ringing or self.edges.width > _MAX_BRUSHED_WIDTH:
            return False
        strong = chosen & self._strong
        few = np.count_nonzero(chosen) <= min(_MAX_DABS, _MAX_DAB_SHARE * len(chosen))
        spread = _most_repeats(self.changes.values[strong]) <= max(1, np.count_nonzero(strong) / 3)
        return bool(few and spread and self.changes.hairline[strong].all())

    def describe(self, doubtful: Array, what: str, advice: str = "") -> str:
        """Name the doubtful pixel that changed most, so that the user can look at it."""
        worst = int((self.changes.errors * doubtful).argmax())
        value, position = self.changes.values[worst].item(), self.changes.positions[worst]
        axes = ("slice", "row", "column")[-len(position) :]
        place = ", ".join(f"{axis} {at}" for axis, at in zip(axes, position, strict=True))
        spelt = f"#{value:06x}" if self.comparison.colour else f"{value:g}"
        two_toned = len(self.comparison.levels) <= 2 and not self.comparison.colour
        advice = advice or (WAY_FORWARD if two_toned else LIST_CLASSES)
        return f"its {what.format(spelt)} ({place}). {advice}"


def _most_repeats(values: Array) -> int:
    return int(np.unique(values, return_counts=True)[1].max(initial=0))
