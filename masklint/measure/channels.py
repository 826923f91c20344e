"""Which part of a file with several channels is the label."""

from typing import Literal, NamedTuple

import numpy as np

from masklint.formats.raster import Array, Header
from masklint.measure.distances import MAX_MAGNITUDE, SMALL_ID_LIMIT

#: single: one channel. equal: the same grey in each. colour: RGB, packed as 0xRRGGBB.
#: alpha: the label is the transparency. bands: layers that are no colour, as in one-hot masks.
ChannelLayout = Literal["single", "equal", "colour", "alpha", "bands"]
#: An alpha channel beside the label: it adds nothing, or it may hold part of the label.
#: cut-out: alpha is the label, and the colours are the photo.
Alpha = Literal["none", "needless", "conflicting", "cut-out"]

#: Some editors leave a clear pixel or so, to keep an alpha channel from being optimised away.
_MAX_TOKEN_PIXELS = 4
#: In a tiny mask, those few pixels may be the label.
_PIXELS_PER_TOKEN = 1000
#: A photo has many colours, and none is common. Under JPEG noise, a flat colour still is.
_MIN_PHOTO_COLOURS = 64
_MAX_COMMONEST_SHARE = 0.1
_PHOTO_SAMPLE = 20_000


class Label(NamedTuple):
    plane: Array
    layout: ChannelLayout = "single"
    alpha: Alpha = "none"


#: A grey level times this is its packed colour.
GREY = 0x010101


def extract_label(pixels: Array, header: Header) -> Label:
    """Return one value per pixel."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8)
    if not pixels.dtype.isnative:
        pixels = pixels.astype(pixels.dtype.newbyteorder("="))
    if pixels.ndim == len(header.shape):
        return Label(pixels)
    channels, traits = pixels.shape[-1], header.traits
    # Where a format can hold any planes, those too dark to see are labels and no colour or alpha.
    if (not traits.is_picture or traits.has_unnamed_pages) and pixels.max() < SMALL_ID_LIMIT:
        return _merge(pixels, may_be_colour=False)
    pictorial = traits.is_picture and header.bits <= 16
    opaque = channels == 4 and pixels.dtype == np.uint8 and pixels[..., 3].min() == 255
    if channels in (2, 4) and (pictorial or opaque):
        return _with_alpha(_merge(pixels[..., :-1]), np.ascontiguousarray(pixels[..., -1]))
    return _merge(pixels)


def _merge(pixels: Array, may_be_colour: bool = True) -> Label:
    first = np.ascontiguousarray(pixels[..., 0])
    channels = pixels.shape[-1]
    if all(np.array_equal(first, pixels[..., index]) for index in range(1, channels)):
        return Label(first, "equal" if channels > 1 else "single")
    if may_be_colour and channels == 3 and pixels.dtype == np.uint8:
        return Label(pack(pixels), "colour")
    return Label(np.moveaxis(pixels, -1, 0), "bands")


def _with_alpha(colour: Label, alpha: Array) -> Label:
    """Return the alpha channel if it holds the label, or else `colour` and what alpha adds."""
    plane = colour.plane
    low, high = alpha.min(), alpha.max()
    if colour.layout == "bands" or low == high != 0:
        return colour._replace(alpha="needless")
    if plane.min() == plane.max():
        return Label(alpha, "alpha")
    if high == 0 or _is_token_transparency(alpha, high):
        return colour._replace(alpha="needless")
    hidden, shown = plane[alpha == low], plane[alpha != low]
    graded = bool(np.any((alpha != low) & (alpha != high)))
    if _is_painted_in_alpha(hidden, shown, graded):
        return Label(alpha, "alpha")
    same = colour.layout != "colour" and np.array_equal(plane, alpha)
    if not same and low == 0 and _is_photo(plane[alpha == high]):
        return Label(alpha, "alpha", "cut-out")
    needless = same or _hides_only_background(hidden, shown)
    return colour._replace(alpha="needless" if needless else "conflicting")


def _is_token_transparency(alpha: Array, opaque: int) -> bool:
    allowed = min(_MAX_TOKEN_PIXELS, alpha.size // _PIXELS_PER_TOKEN)
    return bool(np.count_nonzero(alpha != opaque) <= allowed)


def _is_painted_in_alpha(hidden: Array, shown: Array, graded: bool) -> bool:
    """Whether all that shows is one colour, and alpha says more than the colours do."""
    one_colour = shown.min() == shown.max() != 0
    return bool(one_colour and (graded or hidden.min() != hidden.max()))


def _is_photo(opaque: Array) -> bool:
    _, counts = np.unique(opaque[:: len(opaque) // _PHOTO_SAMPLE + 1], return_counts=True)
    varied = len(counts) > _MIN_PHOTO_COLOURS
    return varied and bool(counts.max() < _MAX_COMMONEST_SHARE * counts.sum())


def _hides_only_background(hidden: Array, shown: Array) -> bool:
    """Whether transparency marks one background colour, and so repeats the label.

    If black shows, colour and alpha name opposite foregrounds.
    """
    return bool(hidden.min() == hidden.max() and shown.min() > 0 and not np.any(shown == hidden[0]))


def pack(rgb: Array) -> Array:
    """Return (..., 3) uint8 colours as (...) uint32, 0xRRGGBB."""
    packed = rgb[..., 0].astype(np.uint32)
    for index in (1, 2):
        packed <<= 8
        packed |= rgb[..., index]
    return packed


def unpack(packed: Array) -> Array:
    """Return (...) packed colours as (..., 3) uint8."""
    return np.stack([(packed >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=-1)


def as_colours(greys: Array) -> Array:
    """Return 8-bit greys as packed colours."""
    return greys.astype(np.uint32) * np.uint32(GREY)


def components(values: Array, colour: bool) -> Array:
    """Return (...) values as (..., 1) or (..., 3) float32, for taking distances."""
    if values.dtype == np.float64:
        values = values.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
    return (unpack(values) if colour else values[..., None]).astype(np.float32)


def channels_of(values: Array, colour: bool) -> Array:
    """Return (...) 8-bit values or colours as (..., 1) or (..., 3) int16, for subtracting."""
    return (unpack(values) if colour else values[..., None]).astype(np.int16)


def grey(pixels: Array) -> Array:
    """Return what `Image.convert("L")` makes of (..., channels) pixels."""
    if pixels.shape[-1] < 3:
        return pixels[..., 0]
    weights = np.array([0.299, 0.587, 0.114], np.float32)
    luma = pixels[..., :3] @ weights
    return luma if pixels.dtype.kind == "f" else np.rint(luma).astype(pixels.dtype)
