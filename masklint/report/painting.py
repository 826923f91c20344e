"""Masks and images as small pictures for a web page."""

import base64
import io

import numpy as np
from PIL import Image

from masklint.formats.raster import Array, Value
from masklint.measure.channels import unpack
from masklint.measure.neighbours import boundaries, resize_nearest
from masklint.measure.picture import to_bytes
from masklint.model.scheme import Scheme

SIDE = 320
PLANE_AXES, VOLUME_AXES = 2, 3
_TINT_OPACITY = 0.3  # the image has to show through
BACKGROUND, IGNORED, MARKED = 0x16202C, 0x6B7480, 0xFF9F1C
#: Told apart with any kind of colour vision. Orange is kept for faults.
_COLOURS = (
    0x56B4E9,
    0xCC79A7,
    0x009E73,
    0xE8ECF1,
    0x0072B2,
    0xF0E442,
    0x99DDCC,
    0x882255,
    0xAA88EE,
)


def display_colour(value: Value, scheme: Scheme) -> int:
    """The colour in which a value is shown, packed."""
    if scheme.kind == "colours":
        return int(value)
    if value == scheme.ignore:
        return IGNORED
    if value == 0:
        return BACKGROUND
    position = int(value) - 1 if scheme.kind in ("classes", "instances") else 0
    if scheme.kind == "classes" and value in scheme.values:
        position = list(filter(None, scheme.values)).index(value)
    lap, index = divmod(position, len(_COLOURS))
    return _COLOURS[index] if lap % 2 == 0 else (_COLOURS[index] >> 1 & 0x7F7F7F) + 0x202020


def paint(labels: Array, scheme: Scheme) -> Array:
    """(rows, columns) labels as RGB. A soft mask is shown as it is."""
    if scheme.is_graded:
        return as_rgb(to_bytes(labels))
    if scheme.kind == "colours":
        return unpack(labels.astype(np.uint32))
    values, index = np.unique(labels, return_inverse=True)
    colours = np.array([display_colour(value, scheme) for value in values.tolist()], np.uint32)
    return unpack(colours)[index.reshape(labels.shape)]


def as_rgb(pixels: Array) -> Array:
    return np.repeat(pixels[..., None], 3, axis=2) if pixels.ndim == PLANE_AXES else pixels


def overlay(image: Array, labels: Array, scheme: Scheme) -> Array:
    """A tint with a solid outline. The mask is stretched to the image, as a loader would."""
    labels = resize_nearest(labels, image.shape[:2])
    colours, marked = paint(labels, scheme), labels != scheme.background
    opacity = _TINT_OPACITY * marked
    if not scheme.is_graded:
        opacity = np.where(boundaries(labels) & marked, 1, opacity)
    return (image + (colours - image.astype(float)) * opacity[..., None]).astype(np.uint8)


def fitted(shape: tuple[int, ...]) -> tuple[int, int]:
    scale = SIDE / max(shape[:2])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def shrink_image(frame: Array) -> Array:
    rows, columns = fitted(frame.shape)
    image = Image.fromarray(to_bytes(frame))
    return as_rgb(
        np.asarray(image.resize((columns, rows), Image.Resampling.BILINEAR, reducing_gap=2))
    )


def data_uri(pixels: Array, photo: bool = False) -> str:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    if photo:
        image.save(buffer, "JPEG", quality=78)
    else:
        image.quantize(64, dither=Image.Dither.NONE).save(buffer, "PNG")
    text = base64.b64encode(buffer.getvalue()).decode()
    return f"data:image/{'jpeg' if photo else 'png'};base64,{text}"
