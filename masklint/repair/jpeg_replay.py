"""Compressing clean labels as the stored file was compressed, to compare the two."""

import io

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from masklint.formats.raster import Array, JpegSettings
from masklint.measure.channels import channels_of, components, pack, unpack
from masklint.measure.distances import nearest_class
from masklint.measure.mask import Mask

#: The defaults of Pillow and OpenCV come first, then the round numbers that people type.
_QUALITIES = sorted(range(30, 101), key=lambda quality: (quality not in (75, 95), quality % 5))
#: Pillow's codes for chroma at half and at full resolution.
_SUBSAMPLINGS = (2, 0)
_BLOCK, _WINDOW = 16, 48
_MAX_SIDE = 65_500
_ROUNDS = 4


def replay_jpeg(mask: Mask, stored: Array, labels: Array, colour: bool) -> Array | None:
    """Return the plane that `labels` decode to after the file's JPEG, if that is known."""
    settings = _settings(mask, stored, labels, colour)
    if not settings or colour:
        return settings and _round_trip(labels, settings, colour)
    # Grey blocks are coded apart, so those that are black in both planes need no replay.
    marked, replayed = stored | labels, np.zeros_like(labels)
    lines = [np.flatnonzero(marked.max(axis=axis)) // _BLOCK * _BLOCK for axis in (1, 0)]
    if len(lines[0]):
        window = tuple(slice(starts[0], starts[-1] + _BLOCK) for starts in lines)
        replayed[window] = _round_trip(labels[window], settings, colour)
    return replayed


def corrected_by_replay(
    mask: Mask, stored: Array, labels: Array, classes: Array, colour: bool
) -> Array:
    """Return labels whose replay is closer to the stored plane, if a few rounds find some.

    Ringing carries some pixels to another class. Less the replay's ringing, they come back.
    """
    if not (settings := _settings(mask, stored, labels, colour)):
        return labels
    replayed = _round_trip(labels, settings, colour)
    for _ in range(_ROUNDS):
        rest = without_jpeg_noise(stored, labels, replayed, colour)
        odd, candidate = rest != labels, labels.copy()
        nearest = nearest_class(components(rest[odd], colour), components(classes, colour))[0]
        candidate[odd] = classes[nearest]
        if np.array_equal(candidate, labels):
            break
        closer = _round_trip(candidate, settings, colour)
        if distance(closer, stored, colour) >= distance(replayed, stored, colour):
            break
        labels, replayed = candidate, closer
    return labels


def distance(one: Array, other: Array, colour: bool) -> int:
    """The summed difference of two 8-bit planes."""
    differs = one != other
    return int(
        np.abs(channels_of(one[differs], colour) - channels_of(other[differs], colour)).sum()
    )


def _settings(mask: Mask, stored: Array, labels: Array, colour: bool) -> JpegSettings | None:
    """A lossless copy of a JPEG has lost its tables, so the standard ones are tried."""
    fits = labels.ndim == 2 and max(labels.shape) <= _MAX_SIDE
    if not fits or (not colour and not stored.dtype == labels.dtype == np.uint8):
        return None
    if mask.raster.jpeg:
        return mask.raster.jpeg
    noise = mask.tally.noise
    return _guess_settings(stored, labels, colour) if noise and noise.cause == "jpeg" else None


def _round_trip(labels: Array, settings: JpegSettings, colour: bool) -> Array:
    buffer = io.BytesIO()
    Image.fromarray(unpack(labels) if colour else labels).save(
        buffer,
        "JPEG",
        qtables=settings.tables,
        quality=settings.quality,
        subsampling=settings.subsampling if colour else -1,
    )
    buffer.seek(0)
    decoded = np.asarray(JpegImageFile(buffer))  # Image.open would refuse a large one
    return pack(decoded) if colour else decoded


def _guess_settings(stored: Array, labels: Array, colour: bool) -> JpegSettings | None:
    """Return the standard settings that best give a window on an edge, if any comes close."""
    edges = np.flatnonzero((labels[1:] != labels[:-1]).any(axis=1))
    if not len(edges):
        return None
    row = int(edges[len(edges) // 2])
    column = int((labels[row] != labels[row + 1]).argmax())
    top, left = (max(0, at - _BLOCK) // _BLOCK * _BLOCK for at in (row, column))
    window = np.s_[top : top + _WINDOW, left : left + _WINDOW]
    wanted, part = stored[window][1:-1, 1:-1], np.ascontiguousarray(labels[window])

    def error(plane: Array) -> int:
        # Chroma is blended across blocks, so the window's outermost pixels cannot match.
        return distance(plane[1:-1, 1:-1], wanted, colour)

    best, least = None, error(part) / 2
    for quality in _QUALITIES:
        for subsampling in _SUBSAMPLINGS if colour else _SUBSAMPLINGS[:1]:
            settings = JpegSettings(None, subsampling, quality)
            if (own := error(_round_trip(part, settings, colour))) < least:
                best, least = settings, own
        if not least:
            break
    return best


def without_jpeg_noise(stored: Array, labels: Array, replayed: Array, colour: bool) -> Array:
    """Return the stored plane less what JPEG did to the labels. The rest needs another cause."""
    differs = stored != replayed
    label, own, replay = (
        channels_of(plane[differs], colour) for plane in (labels, stored, replayed)
    )
    rest = (label + own - replay).clip(0, 255).astype(np.uint8)
    plane = labels.copy()
    plane[differs] = pack(rest) if colour else rest[:, 0]
    return plane
