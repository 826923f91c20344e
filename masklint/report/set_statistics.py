"""What a set is like: the figures behind the report's charts."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
from PIL import Image

from masklint.discovery.vocabulary import split_order
from masklint.engine.jobs import Jobs
from masklint.engine.run import Run
from masklint.errors import UnreadableError
from masklint.formats.raster import Array, Value
from masklint.measure.channels import unpack
from masklint.measure.neighbours import resize_nearest
from masklint.model.scheme import in_terms_of
from masklint.output.digest import value_histogram
from masklint.repair.clean_options import CleanOptions
from masklint.report.exhibits import may_show_a_photo, visible_labels
from masklint.report.painting import BACKGROUND, VOLUME_AXES, data_uri, display_colour
from masklint.rules import MaskSet, Sample
from masklint.sampling import spread
from masklint.wording import size

_SAMPLED, _MAX_CLASSES, _HEAT_SIDE = 200, 30, 48
_MAX_SIZES = 7  # rows of the chart of sizes
_MAX_LABELLED_PIXELS = 2**20  # larger masks are thinned out before their objects are counted
_AREAS = (
    (0, "empty"),
    (0.001, "to 0.1%"),
    (0.01, "to 1%"),
    (0.05, "to 5%"),
    (0.2, "to 20%"),
    (0.5, "to 50%"),
    (1, "over 50%"),
)
_OBJECTS = (
    (0, "0"),
    (1, "1"),
    (2, "2"),
    (5, "3-5"),
    (20, "6-20"),
    (100, "21-100"),
    (math.inf, "over 100"),
)


class ClassShare(NamedTuple):
    label: str
    colour: str
    pixels: float
    masks: float
    #: The share of pixels in each split.
    by_split: list[float]


class SplitSummary(NamedTuple):
    name: str
    masks: int
    empty: int
    median_area: float


@dataclass
class SetStatistics:
    classes: list[ClassShare]
    classes_left_out: int
    splits: list[SplitSummary]
    areas: list[tuple[str, int]]
    sizes: list[tuple[str, int]]
    #: From `sampled` masks.
    objects: list[tuple[str, int]]
    heatmap: str
    sampled: int
    #: (value, height from 0 to 1 on a log scale, whether it is a class), for a noisy set.
    histogram: list[tuple[int, float, bool]]
    histogram_peak: int


def set_statistics(masks: MaskSet, run: Run, cleaning: CleanOptions) -> SetStatistics:
    members = _members_by_split(masks)
    splits = []
    for name, indices in members.items():
        areas = [masks.areas[index] for index in indices]
        splits.append(SplitSummary(name, len(areas), areas.count(0), median(areas)))
    classes = _class_shares(masks, list(members.values()))

    job = partial(_objects_and_heat, run.measurer.jobs, cleaning)
    looks = [
        look
        for look in run.workers.map(job, spread(masks.samples, _SAMPLED), "Drawing charts")
        if look
    ]
    pixels = value_histogram(masks)
    peak = max(pixels.values(), default=0)
    return SetStatistics(
        classes[:_MAX_CLASSES],
        len(classes[_MAX_CLASSES:]),
        splits,
        _binned(masks.areas, _AREAS),
        _commonest_sizes(masks),
        _binned([objects for objects, _ in looks], _OBJECTS),
        _heatmap([heat for _, heat in looks]) if looks else "",
        len(looks),
        [
            (v, math.log1p(n) / math.log1p(peak), v in masks.scheme.legal)
            for v, n in sorted(pixels.items())
        ],
        peak,
    )


def _members_by_split(masks: MaskSet) -> dict[str, list[int]]:
    """Return the indices of each split's samples, with training first."""
    members = defaultdict(list)
    for index, sample in enumerate(masks.samples):
        for split in masks.layout.splits_of(sample.path):
            members[split.name].append(index)
    return {name: members[name] for name in sorted(members, key=split_order)}


def _commonest_sizes(masks: MaskSet) -> list[tuple[str, int]]:
    sizes = Counter(size(sample.record.header.shape) for sample in masks.samples).most_common()
    if len(sizes) <= _MAX_SIZES:
        return sizes
    shown, others = sizes[: _MAX_SIZES - 1], sizes[_MAX_SIZES - 1 :]
    return [*shown, (f"{len(others):,} others", sum(number for _, number in others))]


def _binned(values: Sequence[float], bins: Sequence[tuple[float, str]]) -> list[tuple[str, int]]:
    limits = [limit for limit, _ in bins]
    counts = Counter(bisect_left(limits, value) for value in values)
    return [(label, counts[index]) for index, (_, label) in enumerate(bins)]


def _class_shares(masks: MaskSet, splits: list[list[int]]) -> list[ClassShare]:
    scheme = masks.scheme
    per_mask: list[dict[Value, float]] = []
    listed = scheme.kind in ("classes", "colours")
    for sample, area in zip(masks.samples, masks.areas, strict=True):
        tally = sample.record.tally
        if listed:
            values = in_terms_of(tally.values, sample.record, scheme.colour)
            per_mask.append(dict(zip(values, tally.counts, strict=True)))
        else:
            per_mask.append({0: (1 - area) * tally.pixels, 1: area * tally.pixels})

    def totals(indices: Sequence[int]) -> dict[Value, float]:
        summed: dict[Value, float] = defaultdict(float)
        for index in indices:
            for value, number in per_mask[index].items():
                summed[value] += number
        everything = sum(summed.values()) or 1
        return defaultdict(float, {value: number / everything for value, number in summed.items()})

    overall, by_split = totals(range(len(per_mask))), [totals(indices) for indices in splits]
    holders = Counter(value for pixels in per_mask for value, number in pixels.items() if number)
    names: dict[Value, str] = {0: "background", 1: "foreground"}
    if listed:
        names = {v: scheme.label(v) + " (ignore)" * (v == scheme.ignore) for v in scheme.legal}
    return [
        ClassShare(
            names[value],
            f"#{display_colour(value, scheme):06x}",
            overall[value],
            holders[value] / len(per_mask),
            [shares[value] for shares in by_split],
        )
        for value in sorted(names, key=lambda value: (-overall[value], value))
        if holders[value]
    ]


def _objects_and_heat(
    jobs: Jobs, cleaning: CleanOptions, sample: Sample
) -> tuple[int, Array] | None:
    from skimage.measure import label

    scheme = cleaning.scheme
    try:
        labels = visible_labels(jobs.read_mask(sample.path), sample.record, cleaning)
    except (OSError, MemoryError, UnreadableError):
        return None
    if may_show_a_photo(sample.record, scheme) or labels.ndim > VOLUME_AXES:
        return None
    step = math.ceil((labels.size / _MAX_LABELLED_PIXELS) ** (1 / labels.ndim))
    labels = labels[(slice(None, None, step),) * labels.ndim]
    marked = (labels != scheme.background) & (labels != scheme.ignore)
    if scheme.kind == "instances":
        objects = len(np.unique(labels[marked]))
    else:
        regions = (
            marked
            if scheme.kind == "binary" or scheme.is_graded
            else (labels.astype(np.int64) + 1) * marked
        )
        objects = label(regions, return_num=True)[1]
    flat = marked.any(axis=0) if marked.ndim == VOLUME_AXES else marked
    return objects, resize_nearest(flat, (4 * _HEAT_SIDE, 4 * _HEAT_SIDE))


def _heatmap(heats: Sequence[Array]) -> str:
    heat = np.asarray(Image.fromarray(np.mean(heats, axis=0, dtype=np.float32)).reduce(4))
    stops = unpack(np.array([BACKGROUND, 0x0072B2, 0x56B4E9, 0xF7F7D0]))
    level = heat / (heat.max() or 1)
    channels = [np.interp(level, np.linspace(0, 1, len(stops)), stop) for stop in stops.T]
    return data_uri(np.stack(channels, axis=-1).astype(np.uint8))
