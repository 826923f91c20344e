"""Which of the arrays in an item is the image, and which the mask."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import mean
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from masklint.discovery.vocabulary import words
from masklint.formats.npy import MAX_CHANNELS
from masklint.formats.raster import Array
from masklint.sources.memory import to_array

SOFT_WORDS = frozenset({"alpha", "matte", "mattes", "matting", "pha", "soft", "heatmap"})
_MASK_WORDS = SOFT_WORDS | {"mask", "masks", "label", "labels", "lbl", "msk", "gt", "target"}
_MASK_WORDS |= {"targets", "seg", "segmentation", "semantic", "annotation", "truth", "y"}
_IMAGE_WORDS = {"image", "images", "img", "imgs", "rgb", "pixel", "input", "inputs", "x"}
#: Maps that come with a mask, and are neither it nor its image.
_OTHER_WORDS = {"weight", "weights", "edge", "edges", "boundary", "border", "contour", "depth"}
_OTHER_WORDS |= {"dist", "distance", "sdf", "valid", "pad", "padding", "attention", "ignore"}
_OTHER_WORDS |= {"trimap", "fov", "roi", "flow", "affine", "box", "boxes", "bbox", "bboxes"}

_MAX_DEPTH = 4
#: Of a long list, such as the frames of a clip, the first entries will do.
_MAX_ENTRIES = 16
_SAMPLE_VALUES = 20_000
#: Labels carry fewer bits per pixel than this, even with blurred edges. Photos carry 5 or more.
_MAX_LABEL_BITS = 4
#: A matte may carry more, but most of it is fully in or fully out.
_MIN_RESTING_SHARE = 0.5
#: Where nothing is named, the image comes first, unless it has this many bits fewer than the next.
_MIN_BITS_LEAD = 0.5
#: Even a scan that is mostly black has this many. A mask after a blank image has fewer.
_MIN_IMAGE_BITS = 2
#: A mask may be at a sixteenth of its image's scale. A smaller array is a table of something.
_MIN_AREA_SHARE = 1 / 256
#: Fields whose areas differ by less than this factor are of one size.
_AREA_SLACK = 4


class Field(NamedTuple):
    array: Array
    is_pil: bool = False


class Roles(NamedTuple):
    """Each field is named as Python would reach it: `item[1]`, `item['mask']`."""

    image: str
    mask: str
    #: Further maps of the mask's size.
    others: list[str]


class _Candidate(NamedTuple):
    name: str
    words: frozenset[str]
    area: int
    #: The entropy of its values.
    bits: float
    #: The share of its values that are at either end of their range.
    resting: float
    #: It holds fractions and no zero, as a map of weights does.
    is_weights: bool


def fields_of(item: Any) -> dict[str, Field]:
    """Return a copy of each numeric array of two or more axes, since a loader may reuse it."""
    return dict(_walk(item, "item", _MAX_DEPTH))


def _walk(value: Any, name: str, depth: int) -> Iterator[tuple[str, Field]]:
    if isinstance(value, Mapping) or not is_array(value):
        for step, inner in _parts(value) if depth else ():
            yield from _walk(inner, name + step, depth - 1)
        return
    try:
        array = to_array(value)
    except (TypeError, ValueError, RuntimeError):  # sparse or ragged, and so no raster
        return
    if array.ndim > 1 and array.dtype.kind in "biuf":
        if not array.size:  # a plane for each object, of which there is none
            array = np.zeros([max(1, length) for length in array.shape], array.dtype)
        yield name, Field(array.copy(), is_pil=hasattr(value, "getbands"))


def is_array(value: Any) -> bool:
    return hasattr(value, "__array__") or hasattr(value, "__array_interface__")


def _parts(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return [(f"[{key!r}]", inner) for key, inner in value.items()]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return [(f".{key}", inner) for key, inner in zip(value._fields, value, strict=True)]
    if isinstance(value, tuple | list):
        return [(f"[{at}]", inner) for at, inner in enumerate(value[:_MAX_ENTRIES])]
    if dataclasses.is_dataclass(value):
        return [(f".{f.name}", getattr(value, f.name, None)) for f in dataclasses.fields(value)]
    if isinstance(value, SimpleNamespace):
        return [(f".{key}", inner) for key, inner in vars(value).items()]
    return []


def choose_roles(items: Sequence[Mapping[str, Field]]) -> Roles | None:
    """Return the image and the mask, by their names and then by their content and order."""
    shapes = {name: own.array.shape for item in items for name, own in item.items()}
    # Boxes and points come as tables of a few columns.
    names = [name for name, shape in shapes.items() if sorted(shape)[-2] > MAX_CHANNELS] or shapes
    found = [_describe(name, [i[name].array for i in items if name in i]) for name in names]
    largest = max((one.area for one in found), default=0)
    found = [one for one in found if one.area >= _MIN_AREA_SHARE * largest]
    if len(found) < 2:
        return None
    image = _choose_image(found, largest)
    rest = [one for one in found if one is not image]
    mask = min(rest, key=lambda one: _mask_rank(one, image))
    others = [one.name for one in rest if one is not mask and one.area == mask.area]
    return Roles(image.name, mask.name, others)


def _describe(name: str, arrays: Sequence[Array]) -> _Candidate:
    samples = [_some_values(array) for array in arrays]
    sides = sorted(arrays[0].shape)[-2:]
    weights = all(own.min() > 0 for own in samples) and any((own % 1).any() for own in samples)
    bits, resting = mean(map(_bits, samples)), mean(map(_resting_share, samples))
    return _Candidate(name, frozenset(words(name)), math.prod(sides), bits, resting, weights)


def _some_values(array: Array) -> Array:
    return array.flat[np.random.default_rng(0).integers(array.size, size=_SAMPLE_VALUES)]


def bits_of(array: Array) -> float:
    return _bits(_some_values(array))


def _resting_share(values: Array) -> float:
    low, high = float(values.min()), float(values.max())
    return float(np.mean(np.minimum(values - low, high - values) <= (high - low) / 255))


def _bits(values: Array) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(-(shares * np.log2(shares)).sum())


def _choose_image(found: Sequence[_Candidate], largest: int) -> _Candidate:
    plain = [one for one in found if not one.words & (_MASK_WORDS | _OTHER_WORDS)] or found
    named = [one for one in plain if one.words & _IMAGE_WORDS] or plain
    large = [one for one in named if _AREA_SLACK * one.area >= largest] or named
    first, second = large[0], large[:2][-1]
    return second if _is_flatter(first, second) and second.bits > _MIN_IMAGE_BITS else first


def _is_flatter(one: _Candidate, other: _Candidate) -> bool:
    """Whether it looks like the mask of the other."""
    is_flat = one.bits < _MAX_LABEL_BITS or one.resting > _MIN_RESTING_SHARE
    return is_flat and one.bits < other.bits - _MIN_BITS_LEAD


def _mask_rank(one: _Candidate, image: _Candidate) -> tuple[bool, ...]:
    """The lowest rank is the mask's. Of equals, the first is."""
    return (
        bool(one.words & _OTHER_WORDS),
        not one.words & _MASK_WORDS,
        bool(one.words & _IMAGE_WORDS),
        one.area != image.area,
        not _is_flatter(one, image),
        one.is_weights,
    )
