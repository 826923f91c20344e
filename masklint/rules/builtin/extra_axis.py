from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from masklint.config.classes import is_binding
from masklint.measure.distances import ENCODINGS
from masklint.measure.runs import distinct_values
from masklint.repair.edits import Flatten, GuessedFlatten, PlaneIds
from masklint.rules import Mask, MaskSet, Problem, Rule, Sample
from masklint.wording import count

_OVERLAP = "its planes overlap, and one id per pixel would lose a label. Merge them yourself"
_MISPLACED = "it is stored as a volume. Make ids of its planes yourself, with `argmax`"
_UNSURE = "nothing says which id each plane should get. Merge them yourself"


class Planes(NamedTuple):
    #: The values of each plane, besides 0.
    values: list[list[int]]
    #: The pixels that are marked in several planes.
    overlap: int
    #: Every pixel is marked once, and most in the first plane, which is then the background.
    one_hot: bool


class ExtraAxis(Rule):
    """A mask with an axis of layers or one-hot planes that nothing expects.

    ## What it finds
    Several planes of labels, where a `--profile` or `dataset.json` needs one id per pixel. Also
    planes that never overlap, where the image has a single channel. Planes that overlap are
    multi-label data, and otherwise pass.

    ## Why it matters
    The mask has another shape than its image, so the loader or the loss crashes.

    ## How to fix it
    `masklint fix` merges planes that do not overlap, if a class table says which id each gets.
    Without one, `--unsafe-fixes` numbers them in their order.
    """

    name = "extra-axis"
    severity = "error"
    headline = "{masks} {have} an extra axis of planes"
    superseded_by = ("not-a-mask",)
    remedy = Flatten

    def measure(self, mask: Mask) -> Planes | None:
        if mask.layout != "bands" or mask.tally.noise or not isinstance(mask.tally.high, int):
            return None
        marks = np.zeros(mask.plane.shape[1:], np.uint16)
        for plane in mask.plane:
            marks += plane != 0
        values = [[round(v) for v in distinct_values(own).tolist() if v] for own in mask.plane]
        largest = np.argmax([np.count_nonzero(plane) for plane in mask.plane])
        one_hot = bool((marks == 1).all() and largest == 0)
        return Planes(values, int(np.count_nonzero(marks > 1)), one_hot)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        measures = {s.path: s.record.measures.get(self.name) for s in masks.samples}
        found = {path: Planes(*measure) for path, measure in measures.items() if measure}
        framework = masks.profile is not None or is_binding(masks.scheme.table)
        misplaced = list(_misplaced_axes(masks, framework))
        yield from misplaced
        if (
            misplaced
            or not found
            or (not framework and any(planes.overlap for planes in found.values()))
        ):
            return
        one_hot = all(planes.one_hot for planes in found.values())
        numbering = _Numbering(masks)
        for sample in masks.samples:
            planes = found.get(sample.path) or _blank_planes(sample, masks)
            if planes and (framework or _images_have_one_channel(sample, masks)):
                yield _problem(sample, planes._replace(one_hot=one_hot), masks, numbering)


def _misplaced_axes(masks: MaskSet, framework: bool) -> Iterator[Problem]:
    """Yield the masks whose planes lie along an axis that their format keeps for space."""
    for sample in masks.samples:
        header = sample.record.header
        any_order = header.traits.has_unnamed_axes or header.traits.has_unnamed_pages
        if header.frames > 1 and (framework or not any_order):
            planes = masks.planes(sample)
            if planes != header.channels:
                details = {"planes": planes, "not_fixable": _MISPLACED}
                yield Problem(sample.path, f"an extra axis of {count(planes, 'plane')}", details)


def _blank_planes(sample: Sample, masks: MaskSet) -> Planes | None:
    record = sample.record
    blank = masks.scheme.layered and record.header.channels > 1 and record.tally.values == (0,)
    return Planes([[]] * record.header.channels, 0, False) if blank else None


def _images_have_one_channel(sample: Sample, masks: MaskSet) -> bool:
    images = [masks.images[path].header for path in sample.images if path in masks.images]
    shape = sample.record.header.shape
    return bool(images) and all(image.channels == 1 and image.shape == shape for image in images)


def _problem(sample: Sample, planes: Planes, masks: MaskSet, numbering: "_Numbering") -> Problem:
    number = len(planes.values)
    message = f"an extra axis of {count(number, 'one-hot plane' if planes.one_hot else 'layer')}"
    details: dict[str, object] = {"planes": number, "overlap": planes.overlap}
    ids = None if planes.overlap else numbering.of(sample, planes)
    if ids is None:
        details["not_fixable"] = _OVERLAP if planes.overlap else _UNSURE
        return Problem(sample.path, message, details)
    certain = masks.scheme.values_declared and (masks.profile or is_binding(masks.scheme.table))
    return Problem(
        sample.path, message, details, edit=(Flatten if certain else GuessedFlatten)(ids)
    )


class _Numbering:
    """The ids that a set's planes get, so that each means the same in every mask."""

    def __init__(self, masks: MaskSet) -> None:
        self._scheme = scheme = masks.scheme
        headers = [sample.record.header for sample in masks.samples]
        self._plane_counts = {header.channels for header in headers}
        names = dict.fromkeys(name for header in headers for name, *_ in header.segments)
        named = scheme.names if scheme.values_declared else dict(enumerate(names, 1))
        self._by_name = {name.casefold(): round(id_) for id_, name in named.items()}

    def of(self, sample: Sample, planes: Planes) -> PlaneIds | None:
        """Return the id for each value of each plane, or None if one is unsure."""
        scheme, segments = self._scheme, sample.record.header.segments
        held = [(plane, value) for plane, own in enumerate(planes.values) for value in own]
        # Masks of one plane have their ids already, and only a table can say which those are.
        if 1 in self._plane_counts and not scheme.values_declared:
            return None
        if segments:
            ids = [
                (at, value, self._by_name.get(name.casefold(), -1)) for name, at, value in segments
            ]
        elif all(value in ENCODINGS for _, value in held):
            ids = self._by_position(planes, held)
        else:  # each layer holds ids of its own
            once = len({value for _, value in held}) == len(held)
            ids = [(plane, value, value) for plane, value in held if once]
        known = {(plane, value) for plane, value, id_ in ids if id_ >= 0}
        fits = not scheme.values_declared or all(id_ in scheme.legal for *_, id_ in ids)
        return tuple(ids) if fits and known >= set(held) else None

    def _by_position(
        self, planes: Planes, held: list[tuple[int, int]]
    ) -> list[tuple[int, int, int]]:
        first, scheme = 0 if planes.one_hot else 1, self._scheme
        if scheme.values_declared:
            fits = len(scheme.values) == first + len(planes.values)
        else:
            fits = len(self._plane_counts) == 1
        return [(plane, value, first + plane) for plane, value in held if fits]
