"""Making one sample, and its fault, visible. Runs on a worker."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from masklint.engine.jobs import Jobs
from masklint.errors import RefusedError, UnreadableError
from masklint.formats.raster import Array
from masklint.measure.channels import unpack
from masklint.measure.mask import Mask, Record
from masklint.measure.neighbours import resize_nearest
from masklint.measure.picture import Picture
from masklint.model.scheme import Scheme, own_foreground
from masklint.repair.clean_options import CleanOptions
from masklint.repair.cleaning import as_spelt_in
from masklint.repair.edits import Invert
from masklint.repair.repairing import repair
from masklint.report.painting import (
    MARKED,
    VOLUME_AXES,
    data_uri,
    fitted,
    overlay,
    paint,
    shrink_image,
)

_CROP = 48

_MIN_SOLID_SHARE = 0.85


class Subject(NamedTuple):
    mask: str | None
    record: Record | None
    image: str | None
    cleaning: CleanOptions
    #: A second image to set beside the first.
    other: str | None = None
    #: The rule has a fix, whose result is shown.
    remedied: bool = False
    #: What is at fault, if not the pixels that the fix changes: a box, or some values.
    box: tuple[int, ...] | None = None
    values: tuple[float, ...] = ()
    show_photos: bool = True


class Panel(NamedTuple):
    caption: str
    source: str
    magnified: bool = False


def draw_panels(jobs: Jobs, subject: Subject) -> list[Panel]:
    try:
        mask = jobs.read_mask(subject.mask) if subject.mask and subject.record else None
    except (OSError, MemoryError, UnreadableError):
        mask = None
    record, scheme = subject.record, subject.cleaning.scheme
    if mask is None or record is None:
        return _photos(jobs, subject, None)[0]
    hidden = not subject.show_photos and may_show_a_photo(record, scheme)
    if hidden or record.is_photo(scheme.may_be_soft) or record.layout == "bands":
        panels = _photos(jobs, subject, None)[0]
        if subject.show_photos and record.layout != "bands":  # it may be a patient's image
            pixels = mask.raster.pixels[0] if record.header.frames > 1 else mask.raster.pixels
            panels.append(Panel("Stored as its mask", data_uri(shrink_image(pixels), photo=True)))
        return panels
    return _label_panels(jobs, subject, mask, record)


def may_show_a_photo(record: Record, scheme: Scheme) -> bool:
    """Whether a mask's own values may be a picture. A declared kind is no proof against that."""
    tally = record.tally
    inferred_soft = scheme.kind == "soft" and not scheme.kind_declared
    if record.look == "photo" or scheme.kind == "continuous":
        return True
    if tally.noise:
        return record.look == "unsure" and not inferred_soft and record.layout != "alpha"
    # A photo of a few greys has exact values, and many that fill no region.
    return tally.distinct > 2 and tally.count(tally.classes) < _MIN_SOLID_SHARE * sum(tally.counts)


def _label_panels(jobs: Jobs, subject: Subject, mask: Mask, record: Record) -> list[Panel]:
    scheme = subject.cleaning.scheme
    labels, fixed, faulty = _compare(mask, record, subject)
    frame, note = None, ""
    if labels.ndim == VOLUME_AXES:
        telling = faulty if faulty.any() else labels != scheme.background
        frame = int(telling.sum(axis=(1, 2)).argmax())
        labels, fixed, faulty, note = labels[frame], fixed[frame], faulty[frame], f", slice {frame}"
    panels, image = _photos(jobs, subject, frame)
    small = resize_nearest(labels, fitted(labels.shape))
    rows, columns = labels.shape
    panels.append(Panel(f"Mask, {columns}x{rows}{note}", data_uri(paint(small, scheme))))
    if image is not None:
        panels.append(Panel("Overlay", data_uri(overlay(image, small, scheme), photo=True)))
    if Invert() in subject.cleaning.edits:
        panels.append(
            Panel("Inverted", data_uri(paint(resize_nearest(fixed, small.shape), scheme)))
        )
    elif faulty.any():
        window = _busiest_window(faulty)
        crop = np.where(
            faulty[window][..., None], unpack(np.array(MARKED)), paint(labels[window], scheme)
        )
        where = f"row {window[0].start}, column {window[1].start}"
        panels.append(Panel(f"At fault (orange), from {where}", data_uri(crop), True))
        if subject.remedied and _repaired(mask, record, subject.cleaning) is not None:
            panels.append(Panel("After the fix", data_uri(paint(fixed[window], scheme)), True))
    return panels


def visible_labels(mask: Mask, record: Record, cleaning: CleanOptions) -> Array:
    """The mask without its noise, or as it is if that cannot be done safely."""
    repaired = _repaired(mask, record, replace(cleaning, edits=()))
    return as_spelt_in(mask, cleaning.scheme.colour) if repaired is None else repaired


def _repaired(mask: Mask, record: Record, cleaning: CleanOptions) -> Array | None:
    try:
        return repair(mask, record, cleaning).plane
    except RefusedError:
        return None


def _compare(mask: Mask, record: Record, subject: Subject) -> tuple[Array, Array, Array]:
    """The labels, what the fix makes of them, and which pixels are at fault."""
    cleaning, scheme = subject.cleaning, subject.cleaning.scheme
    fixed = labels = visible_labels(mask, record, cleaning)
    faulty = np.zeros(labels.shape, bool)
    if subject.box:
        top, left, bottom, right = subject.box
        faulty[top:bottom, left:right] = labels[top:bottom, left:right] != 0
    elif subject.values:
        faulty = np.isin(mask.plane, subject.values)
    elif cleaning.edits and (edited := _repaired(mask, record, cleaning)) is not None:
        fixed = edited if edited.shape == labels.shape else labels
        faulty = fixed != labels
    elif subject.remedied and scheme.kind == "binary":
        faulty = (mask.plane != 0) & (mask.plane != own_foreground(record, scheme))
    elif subject.remedied and scheme.colour == (record.layout == "colour"):
        faulty = ~np.isin(mask.plane, list(scheme.legal)) | (mask.plane != labels)
    return labels, fixed, faulty


def _photos(jobs: Jobs, subject: Subject, frame: int | None) -> tuple[list[Panel], Array | None]:
    panels, first = [], None
    for caption, path in (("Image", subject.image), ("The other image", subject.other)):
        if path and subject.show_photos:
            try:
                with jobs.storage.open(path) as file:
                    picture = Picture(file, jobs.max_pixels)
            except (OSError, MemoryError, UnreadableError):
                continue
            pixels, frames = picture.pixels, picture.header.frames
            if frames > 1:
                pixels = pixels[frames // 2 if frame is None else min(frame, frames - 1)]
            small = shrink_image(pixels)
            first = small if path == subject.image else first
            rows, columns = picture.header.shape[-2:]
            panels.append(Panel(f"{caption}, {columns}x{rows}", data_uri(small, photo=True)))
    return panels, first


def _busiest_window(faulty: Array) -> tuple[slice, ...]:
    rows, columns = np.nonzero(faulty)
    cells = rows // _CROP * (faulty.shape[1] // _CROP + 1) + columns // _CROP
    chosen = cells == np.bincount(cells).argmax()
    window = []
    for positions, length in zip((rows, columns), faulty.shape, strict=True):
        start = max(0, min(int(positions[chosen].mean()) - _CROP // 2, length - _CROP))
        window.append(slice(start, start + _CROP))
    return tuple(window)
