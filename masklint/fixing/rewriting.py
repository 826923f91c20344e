"""What a worker does for one change: read, clean and encode. It writes nothing."""

import io
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from masklint.engine.jobs import Jobs, explain_failure
from masklint.errors import PossibleClassError, RefusedError, UnreadableError
from masklint.fixing.plan import Change
from masklint.formats.raster import Array, Original
from masklint.formats.reading import read_raster
from masklint.formats.writing import encode
from masklint.measure.channels import unpack
from masklint.measure.mask import Mask
from masklint.model.scheme import own_foreground
from masklint.repair.repairing import repair
from masklint.repair.verifier import Cause

#: Scores a mask as stored against its cleaned plane, by reading.
Scorer = Callable[[Mask, Array], dict[str, float]]
CHANGED_MEANWHILE = "it changed while masklint was running. Run again"


class Rewritten(NamedTuple):
    original: bytes
    data: bytes
    cause: Cause
    pixels_changed: int = 0
    area_lost: float = 0
    scores: dict[str, float] | None = None


class Refusal(NamedTuple):
    reason: str
    #: The mask shows signs of a class under its noise.
    possible_class: bool = False


def rewrite(jobs: Jobs, scorer: Scorer, task: tuple[Change, str | None]) -> Rewritten | Refusal:
    """The new bytes, or why there are none. The stamp is the file's when it was measured."""
    change, measured = task
    try:
        with jobs.storage.open(change.path) as file:
            original = file.read()
        stamp = jobs.storage.stamp(change.path)
        mask = Mask(read_raster(io.BytesIO(original), jobs.max_pixels))
        if (stamp is None or stamp != measured) and mask.tally != change.record.tally:
            return Refusal(CHANGED_MEANWHILE)
        return _rewrite(change, mask, original, scorer)
    except RefusedError as error:
        return Refusal(str(error), isinstance(error, PossibleClassError))
    except (OSError, MemoryError, UnreadableError) as error:
        return Refusal(explain_failure(change.path, error))


def _rewrite(change: Change, mask: Mask, original: bytes, scorer: Scorer) -> Rewritten:
    record, cleaning, scheme = change.record, change.cleaning, change.cleaning.scheme
    plane, cause, changed = repair(mask, record, cleaning)
    area_lost, scores, moves = 0.0, None, cleaning.mapping or {}
    if scheme.kind == "binary":
        if cleaning.foreground is not None:
            moves = {0: 0, own_foreground(record, scheme): cleaning.foreground}
        if plane.shape == mask.plane.shape:
            before, after = np.count_nonzero(mask.plane), np.count_nonzero(plane)
            area_lost = max(0, 1 - after / before) if before and not cleaning.edits else 0
            scores = scorer(mask, plane)

    nodata = record.header.nodata
    if nodata is not None and not 0 <= nodata <= 255:  # the tag has to fit the type
        plane = plane.astype(np.result_type(plane.dtype, mask.plane.dtype))
    if scheme.colour and scheme.kind != "binary" and not cleaning.mapping:
        plane = unpack(plane)
    if change.format == "PNG" and plane.dtype not in (np.uint8, np.uint16):
        if plane.min() < 0 or plane.max() > 65535 or (plane % 1).any():
            raise RefusedError("PNG cannot hold its values. Choose ids from 0 to 65535")
        plane = plane.astype(np.min_scalar_type(int(plane.max())))
    flat = plane.ndim == len(record.header.shape)
    palette = mask.palette if change.keep_palette and plane.dtype == np.uint8 and flat else None
    merged = (
        {(at, value): id_ for at, value, id_ in cleaning.flatten.ids} if cleaning.flatten else {}
    )
    kept_name = change.format == "PNG" and not change.new_path.lower().endswith(".png")
    data = encode(plane, change.format, Original(original, palette, moves, merged), kept_name)
    return Rewritten(original, data, cause, changed, area_lost, scores)
