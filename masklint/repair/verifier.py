"""The verifier: a change passes only if a cause accounts for every pixel that it changed.

It sees whole planes, before and after, and what the user has said. It is told nothing of what
discovery or inference made of the file, so it holds when they are wrong.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from masklint.errors import RefusedError
from masklint.formats.raster import Array, Value
from masklint.measure.channels import components
from masklint.measure.distances import TOLERANCE, class_spacing
from masklint.measure.mask import Mask
from masklint.measure.runs import distinct_values, joint_runs, renumber
from masklint.measure.tally import MAX_VALUES
from masklint.model.scheme import Consent, is_lone_id
from masklint.repair.jpeg_replay import distance, replay_jpeg, without_jpeg_noise
from masklint.repair.noise_causes import LIST_CLASSES, WAY_FORWARD, NoiseCause, find_noise_cause
from masklint.repair.residuals import MAX_FAINT, Comparison

#: none: no pixel changed. jpeg-replayed: compressing the result gives the stored file, exactly.
Cause = Literal["none", "asked", "rounding", "jpeg-replayed"] | NoiseCause

#: Labels are told apart by one bit each.
_MAX_NOISY_LABELS = 64
#: Blends of labels that lie closer than this are themselves plausible ids.
MIN_BLENDED_SPACING = 2 * TOLERANCE
#: How far JPEG moves the value of a flat region.
_MAX_DRIFT = 12

GRADED = f"its values are fractions, as in a probability map. {WAY_FORWARD}"
WIDE_RANGE = f"its values span a wide range, as depth does. {WAY_FORWARD}"
CLOSE_IDS = f"its values lie too close together to tell a blend from a thin class. {LIST_CLASSES}"


def verify_cleaning(
    mask: Mask, stored: Array, labels: Array, colour: bool, consent: Consent
) -> tuple[Cause, int]:
    """Return why `stored` may become `labels`, and how many pixels differ.

    Both are planes of `mask`, in the same values. Raises RefusedError if there is no cause.
    """
    if stored.shape != labels.shape:
        raise RefusedError("a safe edit would change its size. Report that to the rule's authors")
    changed = 0 if labels is stored else int(np.count_nonzero(stored != labels))
    if not changed and not mask.header.lossy:
        return ("rounding", mask.rounding.pixels) if mask.rounding else ("none", 0)
    replayed = replay_jpeg(mask, stored, labels, colour)
    if replayed is not None and np.array_equal(replayed, stored):
        return "jpeg-replayed", changed
    if not changed:
        return "none", 0
    if consent.binary:
        return "asked", changed
    return _verify_noise(mask, stored, labels, replayed, colour, consent), changed


def _verify_noise(
    mask: Mask, stored: Array, labels: Array, replayed: Array | None, colour: bool, consent: Consent
) -> Cause:
    levels = distinct_values(labels)
    if not consent.classes:
        _refuse_measurements(stored, levels, colour)
    if len(levels) > _MAX_NOISY_LABELS:
        raise RefusedError(f"it has {len(levels):,} labels, too many to check. Export it again")
    lossy = mask.header.lossy or replayed is not None or (colour and _shows_jpeg(mask))
    if replayed is not None:
        stored = _least_noisy(stored, labels, replayed, colour)
    if lossy:
        labels, levels = _at_own_levels(stored, labels, levels, colour)
        if np.array_equal(stored, labels):
            return "jpeg"
    unit = 1 if colour else max(1, float(levels[-1]) / 255)
    spacing = class_spacing(components(levels, colour)) / unit
    comparison = Comparison(stored, labels, colour, levels, unit, min(MAX_FAINT, spacing / 4))
    listed = np.array(consent.classes) if consent.classes else None
    cause = find_noise_cause(comparison, lossy, listed)
    if spacing < MIN_BLENDED_SPACING and not consent.classes:
        raise RefusedError(CLOSE_IDS)
    return cause


def verify_renumbering(
    present: Sequence[Value], mapping: Mapping[Value, Value], colour: bool, asked: bool
) -> None:
    """Raises RefusedError unless each value that a mask holds keeps a number of its own."""
    spell = "#{:06x}".format if colour else "{:g}".format
    for value in present:
        if value not in mapping:
            raise RefusedError(
                f"it holds {spell(value)}, which has no new id. List it in --map or --classes"
            )
    if asked:
        return
    if len({mapping[value] for value in present}) < len(set(present)):
        raise RefusedError("two of its labels would become one. If that is meant, pass --map")
    if len(mapping) == 2 and not colour:
        for old, new in mapping.items():
            if is_lone_id(old) and new != old:
                raise RefusedError(
                    f"its value {old:g} may be a class id. If it is not, pass --kind binary"
                )


def _refuse_measurements(stored: Array, levels: Array, colour: bool) -> None:
    if stored.dtype.kind == "f" and not np.array_equal(stored, np.rint(stored)):
        raise RefusedError(GRADED)
    if not colour and levels[-1] > 255 and levels.tolist() != [0, 65535]:
        raise RefusedError(WIDE_RANGE)


def _shows_jpeg(mask: Mask) -> bool:
    tally = mask.tally
    return bool(tally.noise and tally.noise.cause == "jpeg" and tally.distinct > MAX_VALUES)


def _least_noisy(stored: Array, labels: Array, replayed: Array, colour: bool) -> Array:
    """If the mask was sharp before JPEG, the replay has the same noise, which cancels."""
    rest = without_jpeg_noise(stored, labels, replayed, colour)
    cancels = distance(rest, labels, colour) < distance(stored, labels, colour) / 2
    return rest if colour or cancels else stored


def _at_own_levels(
    stored: Array, labels: Array, levels: Array, colour: bool
) -> tuple[Array, Array]:
    """Compression shifts a whole region a little, so each label is taken at its commonest value."""
    (values, owners), lengths = joint_runs(stored, labels)
    own = {}
    for level in levels.tolist():
        distinct, index = np.unique(values[owners == level], return_inverse=True)
        commonest = distinct[np.bincount(index, lengths[owners == level]).argmax()]
        drift = np.abs(np.diff(components(np.array([level, commonest]), colour), axis=0)).max()
        own[level] = int(commonest) if drift <= _MAX_DRIFT else level
    if all(old == new for old, new in own.items()) or len(set(own.values())) < len(own):
        return labels, levels
    return renumber(labels, own).astype(labels.dtype), np.array(sorted(own.values()), labels.dtype)
