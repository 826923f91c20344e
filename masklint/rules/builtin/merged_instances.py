from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from masklint.rules import Mask, MaskSet, Problem, Rule
from masklint.wording import count

# Ids that were cut to 8 bits are many, and reach this near to 255 even if they have gaps.
_MIN_IDS, _MIN_TOP_ID = 48, 235
# An object may be cut in two by another, and sheds crumbs smaller than this share of a usual one.
_MIN_PIECE_SHARE = 0.25
_MIN_MERGED_OBJECTS = 4
# Wrapping starts again at the lowest ids. Chance splits far fewer of them.
_MIN_WRAPPED_SHARE = 0.5


class Merging(NamedTuple):
    cause: str
    #: How many objects share an id.
    objects: int


class MergedInstances(Rule):
    """One instance id over many objects.

    ## What it finds
    Ids that were cut to 8 bits. `details.cause` is `clipped` where 255 covers all further objects,
    and `wrapped` where the ids start again. With `--kind instances` it also finds `one-id`: a
    binary mask of many separate objects.

    ## Why it matters
    The objects that share an id are trained on and scored as one.

    ## How to fix it
    Export the masks again with 16 bits and one id per object. Objects that touch cannot be told
    apart afterwards, so `fix` leaves them.
    """

    name = "merged-instances"
    severity = "error"
    headline = "{masks} give{s} one id to many objects"
    superseded_by = ("not-a-mask", "jpeg-artefacts")

    def measure(self, mask: Mask) -> Merging | None:
        tally = mask.tally
        many = tally.distinct >= _MIN_IDS and not tally.noise and mask.layout != "colour"
        if many and tally.low >= 0 and _MIN_TOP_ID <= tally.values[-2] < tally.high <= 255:
            return _cut_to_8_bits(mask)
        shape = mask.shape
        if (
            shape is None
            or shape.is_one_solid_piece
            or len(shape.islands.areas) < _MIN_MERGED_OBJECTS
        ):
            return None
        objects = int(_whole_objects(shape.islands.areas).sum())
        return Merging("one-id", objects) if objects >= _MIN_MERGED_OBJECTS else None

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        for sample in masks.samples if scheme.kind == "instances" else ():
            if not (measure := sample.record.measures.get(self.name)):
                continue
            cause, objects = measure
            tally = sample.record.tally
            if cause == "one-id" and not (scheme.kind_declared and 0 in tally.classes):
                continue
            many = count(objects, "separate object")
            message = {
                "clipped": f"id 255 covers {many}: the ids were clipped at 8 bits",
                "wrapped": f"{many} share an id with another: the ids wrapped around at 8 bits",
                "one-id": f"id {max(tally.classes):g} covers {many}",
            }[cause]
            yield Problem(sample.path, message, {"cause": cause, "objects": objects}, objects)


def _whole_objects(areas: np.ndarray) -> np.ndarray:
    """Return a bool per piece: it is no crumb beside the piece that a typical pixel lies in."""
    ordered = np.sort(areas)
    usual = ordered[np.cumsum(ordered).searchsorted(ordered.sum() / 2)]
    return areas >= _MIN_PIECE_SHARE * usual


def _cut_to_8_bits(mask: Mask) -> Merging | None:
    from skimage.measure import label

    plane = mask.plane.astype(np.uint8)
    pieces = label(plane)
    areas, ids = np.bincount(pieces.ravel()), np.zeros(pieces.max() + 1, np.uint8)
    ids[pieces] = plane
    # Clipped objects that touch merge into one huge piece, so the other ids set the usual size.
    whole = areas >= _MIN_PIECE_SHARE * np.median(areas[(ids > 0) & (ids < 255)])
    per_id = np.bincount(ids[whole], minlength=256)[1:]
    clipped, per_id = per_id[-1], per_id[per_id > 0]
    if clipped >= _MIN_MERGED_OBJECTS * np.median(per_id):
        return Merging("clipped", int(clipped))
    split = per_id > 1
    lowest = split[: np.count_nonzero(split)]
    if len(lowest) >= _MIN_MERGED_OBJECTS and lowest.mean() >= _MIN_WRAPPED_SHARE:
        return Merging("wrapped", int(per_id[split].sum()))
    return None
