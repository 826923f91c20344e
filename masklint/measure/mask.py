"""A decoded mask, and the small record that stands for it once its pixels are gone."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from masklint.formats.raster import Array, Header, Raster
from masklint.measure.channels import Alpha, ChannelLayout, extract_label, pack
from masklint.measure.look import Look, is_half_flat, is_too_grainy_to_be_soft, judge_look
from masklint.measure.regions import Shape
from masklint.measure.rims import Rims, find_rims
from masklint.measure.rounding import Rounding, round_ids
from masklint.measure.runs import STRIP_PIXELS, RunLengths, find_runs
from masklint.measure.tally import Tally, tally_values


class Record(Struct, array_like=True, frozen=True, gc=False):
    """Everything that rules know of a mask. Its size does not grow with the mask's."""

    header: Header
    tally: Tally
    layout: ChannelLayout = "single"
    alpha: Alpha = "none"
    non_finite: int = 0
    #: The palette colour of each of the tally's values, packed.
    palette_colours: tuple[int, ...] = ()
    #: It is an exact 0/255 mask whose 255 all touches the border, as missing data does.
    margin_only: bool = False
    #: What it stores in place of the tally's whole numbers, if they are not quite whole.
    rounding: Rounding | None = None
    #: Present if its values are exact, yet many edges pass through in-between ones.
    rims: Rims | None = None
    #: What each rule's `measure` returned, by rule name.
    measures: dict[str, Any] = {}

    @property
    def is_compressed(self) -> bool:
        """Whether it has been through lossy compression, now or earlier."""
        noise = self.tally.noise
        return self.header.lossy or (noise is not None and noise.cause == "jpeg")

    def is_photo(self, may_be_soft: bool) -> bool:
        """Whether it is out of place among masks, which may be smooth all over if they are soft."""
        noise, look = self.tally.noise, self.look
        if noise is None or look == "mask" or self.alpha == "cut-out":
            return False
        if may_be_soft and self.layout != "colour":
            return is_too_grainy_to_be_soft(noise)
        return look == "photo" or not is_half_flat(self.tally)

    @property
    def look(self) -> Look:
        """Whether the content is a mask's or a photo's."""
        if self.alpha == "cut-out":  # it is both, and only its name can say which is meant
            return "unsure"
        return judge_look(self.tally, self.header.channels, self.layout == "colour")


class Mask:
    """One decoded mask, as a rule's `measure` sees it.

    `plane` holds one value per pixel, shaped (rows, columns) or (frames, rows, columns).
    Channels are merged, colours are packed as 0xRRGGBB, NaN and infinity are 0, and ids that are
    nearly whole are rounded.
    """

    def __init__(self, raster: Raster) -> None:
        self.raster = raster
        self.header = header = raster.header
        plane, self.layout, self.alpha = extract_label(raster.pixels, header)
        self.non_finite = 0
        if plane.dtype.kind == "f" and not (finite := np.isfinite(plane)).all():
            self.non_finite = plane.size - int(np.count_nonzero(finite))
            plane = np.where(finite, plane, 0)
        self.palette = raster.palette
        self.plane: Array = np.ascontiguousarray(plane)
        if self.palette is not None and (levels := self._dithered_levels(self.palette)) is not None:
            self.plane, self.palette = levels.take(self.plane, mode="clip"), None
            del self._tallied
        self.rounding = None
        if self.plane.dtype.kind == "f" and (rounded := round_ids(self.plane, self.tally.values)):
            self.plane, self.rounding = rounded
            del self._tallied

    @cached_property
    def _tallied(self) -> tuple[Tally, RunLengths]:
        return tally_values(self.plane, self.layout == "colour", self.header.lossy)

    @property
    def tally(self) -> Tally:
        return self._tallied[0]

    @property
    def runs(self) -> RunLengths:
        """The plane in run-length form. Of a huge mask, only its busiest strip."""
        return self._tallied[1]

    @cached_property
    def shape(self) -> Shape | None:
        """The foreground's geometry, if this is a flat mask of two tones."""
        tally, runs = self._tallied
        if len(tally.classes) > 2 or self.plane.ndim > 2:
            return None
        step = 1
        if self.plane.size > STRIP_PIXELS:
            step = int(np.sqrt(self.plane.size / STRIP_PIXELS)) + 1
            runs = find_runs(self.plane[::step, ::step])
        top = max(tally.classes, default=0) or tally.high
        if self.layout == "colour" and tally.noise:
            return None
        return Shape(runs, runs.values > top / 2, step)

    def record(self) -> Record:
        return Record(
            self.header,
            self.tally,
            self.layout,
            self.alpha,
            self.non_finite,
            self._palette_colours(),
            self._is_margin_only(),
            self.rounding,
            self._rims(),
        )

    def _rims(self) -> Rims | None:
        tally = self.tally
        if tally.distinct <= 2 or tally.noise or self.layout not in ("single", "equal"):
            return None
        return find_rims(self.runs) if isinstance(sum(tally.values), int) else None

    def _dithered_levels(self, palette: Array) -> Array | None:
        """Return the greys of a palette that only packs a noisy grey picture, or None."""
        if not len(palette) or (palette != palette[:, :1]).any() or self.tally.noise is None:
            return None
        return palette[:, 0]

    def _palette_colours(self) -> tuple[int, ...]:
        if self.palette is None or not len(self.palette):
            return ()
        ids = np.array(self.tally.values, np.intp)
        return tuple(pack(self.palette.take(ids, axis=0, mode="clip")).tolist())

    def _is_margin_only(self) -> bool:
        if self.tally.values != (0, 255):
            return self.tally.values == (255,)
        plane = self.plane
        if not (plane[..., 0, :].any() or plane[..., -1, :].any() or plane[..., [0, -1]].any()):
            return False
        if (shape := self.shape) is None:  # a volume, whose islands are not traced
            return True
        boxes = shape.islands.boxes
        return bool(np.all((boxes == (0, 0, shape.height, shape.width)).any(axis=1)))
