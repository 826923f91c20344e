"""One prediction as a value per pixel, and the summary of it that tells a folder's encoding."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from masklint.errors import RefusedError
from masklint.formats.raster import Array, Raster, Value
from masklint.measure.channels import extract_label, pack
from masklint.measure.rounding import round_ids
from masklint.measure.runs import distinct_values
from masklint.measure.tally import MAX_VALUES
from masklint.model.scheme import WHITES, Scheme
from masklint.wording import size

#: Rounding to 8 or 16 bits moves the sum of a pixel's class probabilities by less than this.
_SUM_SLACK = 0.05
#: An object is at least this wide. Probabilities change from one pixel to the next.
_MIN_OBJECT_WIDTH = 3
#: Enough runs to tell objects from gradients.
_JUDGED_RUNS = 4096


class Prediction(NamedTuple):
    #: Colours are packed. Of two class planes, the second's probability; of more, the likeliest.
    plane: Array
    colour: bool = False
    #: The packed colour of each id.
    palette: Array | None = None
    #: How many planes of class scores the file has. 0 if it has one value per pixel.
    planes: int = 0
    #: At some pixel its planes name no class, or several.
    undecided: bool = False
    lossy: bool = False
    #: Its greys are stored in several channels, as a picture in colour would be.
    rgb: bool = False


class Contents(Struct, array_like=True, frozen=True, gc=False):
    """What one prediction holds."""

    low: Value
    high: Value
    #: At most 256 values: the lowest, or of colours the commonest. None if it has fractions.
    values: tuple[int, ...] | None
    #: It has more than two values.
    soft: bool
    #: Its runs of neither 0 nor white, those as wide as an object, and those that also border 0.
    runs: tuple[int, int, int] = (0, 0, 0)
    #: For a colour or palette file: the colour of each value, and its pixels.
    colours: tuple[int, ...] = ()
    pixels: tuple[int, ...] = ()
    palette: bool = False
    planes: int = 0
    undecided: bool = False
    lossy: bool = False
    rgb: bool = False
    #: It has more than 8 bits per value.
    deep: bool = False


def as_prediction(
    raster: Raster, shape: tuple[int, ...], scheme: Scheme, truth: Array | None = None
) -> Prediction:
    """Raises RefusedError if it does not fit a mask of this shape. `truth` is that mask."""
    header, pixels = raster.header, raster.pixels
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise RefusedError("the prediction holds NaN or infinity")
    if header.shape != shape:
        return _from_planes(_class_planes(raster, shape), scheme, truth)
    plane, layout, _ = extract_label(pixels, header)
    if layout == "bands":
        return _from_planes(plane, scheme, truth)
    if plane.dtype.kind == "f" and scheme.kind != "binary":
        listed = tuple(distinct_values(plane)[:MAX_VALUES].tolist())
        plane = (round_ids(plane, listed) or (plane,))[0]
    palette = pack(raster.palette) if raster.palette is not None and len(raster.palette) else None
    colour, rgb = layout == "colour", layout == "equal"
    return Prediction(np.ascontiguousarray(plane), colour, palette, lossy=header.lossy, rgb=rgb)


def _class_planes(raster: Raster, shape: tuple[int, ...]) -> Array:
    """Return (classes, *shape). The readers take a class axis for frames, or for columns."""
    header, pixels = raster.header, raster.pixels
    classes, rest = divmod(pixels.size, math.prod(shape))
    stacked = header.channels == 1 and pixels.ndim > 2 and classes > 1 and not rest
    first = stacked and pixels.shape[-2:] == shape[-2:]
    last = stacked and pixels.shape[-2:] == (shape[-1], classes)
    if first and last:
        raise RefusedError("any axis of the prediction may be its classes. Save their argmax")
    if first:
        return pixels.reshape(classes, *shape)
    if last:
        return np.moveaxis(pixels.reshape(*shape, classes), -1, 0)
    raise RefusedError(f"the prediction is {size(header.shape)} and the mask is {size(shape)}")


def _from_planes(planes: Array, scheme: Scheme, truth: Array | None) -> Prediction:
    """`planes` are probabilities, one-hot labels or logits, with the classes first."""
    low, high = planes.min(), planes.max()
    logits = low < 0 or (planes.dtype.kind == "f" and high > 1 + _SUM_SLACK)
    undecided = False
    if not logits:
        top = 1 if high <= 1 + _SUM_SLACK else 255 if high <= 255 else 65535
        unclear = np.abs(planes.sum(axis=0, dtype=np.float32) / top - 1) > _SUM_SLACK
        if unclear.any():
            unclear &= np.count_nonzero(planes > top / 2, axis=0) != 1
        if truth is not None and scheme.ignore is not None:
            unclear &= truth != scheme.ignore
        undecided = bool(unclear.any())
    if len(planes) > 2:
        plane = planes.argmax(axis=0).astype(np.min_scalar_type(len(planes)))
    elif logits:
        plane = (1 + np.tanh((planes[1].astype(float) - planes[0]) / 2)) / 2  # their softmax
    else:
        plane = planes[1] / np.maximum(planes.sum(axis=0, dtype=float), np.finfo(float).tiny)
    return Prediction(plane, planes=len(planes), undecided=undecided)


def summarise(prediction: Prediction, values: Array, lengths: Array) -> Contents:
    """`values` and `lengths` are the prediction's runs, which may be cut into shorter ones."""
    low: Value
    high: Value
    colours: tuple[int, ...] = ()
    listed, pixels = None, colours
    if values.dtype.kind == "f" and (values != np.rint(values)).any():
        low, high = float(values.min()), float(values.max())
        soft = bool(((values != low) & (values != high)).any())
    else:
        distinct, counts = _count_values(values, lengths)
        low, high, soft = int(distinct[0]), int(distinct[-1]), len(distinct) > 2
        if len(distinct) > MAX_VALUES:
            order = np.argsort(-counts, kind="stable") if prediction.colour else range(MAX_VALUES)
            kept = np.sort(order[:MAX_VALUES])
            distinct, counts = distinct[kept], counts[kept]
        listed = tuple(map(int, distinct.tolist()))
        if prediction.colour or prediction.palette is not None:
            colours = tuple(as_shown(prediction, distinct).tolist())
            pixels = tuple(map(int, counts.tolist()))
    return Contents(
        low,
        high,
        listed,
        soft,
        _count_runs(values, lengths, prediction.colour) if soft else (0, 0, 0),
        colours,
        pixels,
        prediction.palette is not None,
        prediction.planes,
        prediction.undecided,
        prediction.lossy,
        prediction.rgb,
        values.itemsize > 1 and not prediction.colour,
    )


def as_shown(prediction: Prediction, values: Array) -> Array:
    """Return values of a colour or palette file as the packed colours that a viewer shows."""
    if prediction.palette is None:
        return values
    return prediction.palette.take(values, mode="clip")


def _count_values(values: Array, lengths: Array) -> tuple[Array, Array]:
    if values.dtype == np.uint8:
        counts = np.bincount(values, lengths)
        distinct = counts.nonzero()[0]
        return distinct, counts[distinct]
    distinct, index = np.unique(values, return_inverse=True)
    return distinct, np.bincount(index, lengths)


def _count_runs(values: Array, lengths: Array, colour: bool) -> tuple[int, int, int]:
    start = max(0, len(values) - _JUDGED_RUNS) // 2
    values, lengths = values[start : start + _JUDGED_RUNS], lengths[start : start + _JUDGED_RUNS]
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    values, lengths = values[starts], np.add.reduceat(lengths, starts)
    blank = np.concatenate([[False], values == 0, [False]])
    # A confident model's white is as flat as any object, and so tells nothing.
    marked = ~np.isin(values, (0,) if colour else (0, *WHITES))
    wide = marked & (lengths >= _MIN_OBJECT_WIDTH)
    outlined = wide & (blank[:-2] | blank[2:])
    return int(marked.sum()), int(wide.sum()), int(outlined.sum())
