"""What a worker does for one change: read, clean and encode. It writes nothing."""

import io
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from masklint.engine.jobs import Jobs, explain_failure
from masklint.errors import RefusedError, UnreadableError
from masklint.fixing.plan import Change
from masklint.imaging.channels import unpack
from masklint.imaging.cleaning import clean
from masklint.imaging.mask import Mask
from masklint.imaging.raster import Array
from masklint.imaging.reading import read_raster
from masklint.imaging.scheme import stray_pixels
from masklint.imaging.writing import encode

#: Scores a mask as stored against its cleaned plane, by reading.
Scorer = Callable[[Mask, Array], dict[str, float]]
CHANGED_MEANWHILE = "it changed while masklint was running. Run again"


class Rewritten(NamedTuple):
    original: bytes
    data: bytes
    #: The state of the file when `original` was read.
    stamp: str | None
    pixels_changed: int = 0
    area_lost: float = 0
    scores: dict[str, float] | None = None


def rewrite(jobs: Jobs, scorer: Scorer, task: tuple[Change, str | None]) -> Rewritten | str:
    """The new bytes, or why there are none. The stamp is the file's when it was measured."""
    change, measured = task
    try:
        with jobs.storage.open(change.path) as file:
            original = file.read()
        stamp = jobs.storage.stamp(change.path)
        mask = Mask(read_raster(io.BytesIO(original), jobs.max_pixels))
        if (stamp is None or stamp != measured) and mask.tally != change.record.tally:
            return CHANGED_MEANWHILE
        return _rewrite(change, mask, original, stamp, scorer)
    except RefusedError as error:
        return str(error)
    except (OSError, MemoryError, UnreadableError) as error:
        return explain_failure(change.path, error)


def _rewrite(
    change: Change, mask: Mask, original: bytes, stamp: str | None, scorer: Scorer
) -> Rewritten:
    record, recipe, scheme = change.record, change.recipe, change.recipe.scheme
    plane = clean(mask, record, recipe)
    changed = stray_pixels(record, scheme)
    if recipe.invert or recipe.speck_area:
        safe = clean(mask, record, replace(recipe, invert=False, speck_area=0))
        changed += int(np.count_nonzero(safe != plane))
    area_lost, scores = 0.0, None
    if scheme.kind == "binary" and not recipe.resize_to:
        before, after = np.count_nonzero(mask.plane), np.count_nonzero(plane)
        if before and not after:
            raise RefusedError("thresholding would empty it. Look at it, or lower --threshold")
        area_lost = 0 if recipe.invert or not before else max(0, 1 - after / before)
        scores = scorer(mask, plane)

    nodata = record.header.nodata
    if nodata is not None and not 0 <= nodata <= 255:  # the tag has to fit the type
        plane = plane.astype(mask.plane.dtype)
    if scheme.kind == "colours" and not recipe.mapping:
        plane = unpack(plane)
    if change.format == "PNG" and plane.dtype not in (np.uint8, np.uint16):
        if plane.min() < 0 or plane.max() > 65535:
            raise RefusedError("PNG cannot hold its values. Choose ids from 0 to 65535")
        plane = plane.astype(np.min_scalar_type(int(plane.max())))
    palette = mask.palette if change.keep_palette and plane.dtype == np.uint8 else None
    if plane.ndim > len(record.header.shape):
        palette = None
    kept_name = change.format == "PNG" and not change.new_path.lower().endswith(".png")
    data = encode(plane, change.format, original, palette, kept_name)
    return Rewritten(original, data, stamp, changed, area_lost, scores)
