"""The one way from a stored mask to new labels. `fix`, `eval` and `clean_array` all take it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from masklint.config.settings import DEFAULT_THRESHOLD
from masklint.errors import MasklintError, RefusedError
from masklint.formats.raster import Array, Value
from masklint.measure.distances import TOLERANCE
from masklint.measure.mask import Mask, Record
from masklint.measure.runs import distinct_values, renumber
from masklint.model.scheme import own_foreground
from masklint.repair.clean_options import CleanOptions
from masklint.repair.cleaning import as_spelt_in, snap_to_classes, threshold
from masklint.repair.edits import Edit
from masklint.repair.obstacles import obstacle
from masklint.repair.verifier import Cause, verify_cleaning, verify_renumbering


class Repaired(NamedTuple):
    #: Colours stay packed.
    plane: Array
    cause: Cause
    #: Pixels that were noise, or that an unsafe edit gave another label.
    pixels_changed: int


def repair(mask: Mask, record: Record, cleaning: CleanOptions) -> Repaired:
    """Raises RefusedError, with the way forward, if a label could be lost."""
    if reason := obstacle(record, cleaning):
        raise RefusedError(reason)
    if cleaning.flatten:  # it refuses unless each marked pixel gets one id
        return Repaired(cleaning.flatten.apply(mask.plane, mask.header), "none", 0)
    if cleaning.scheme.kind == "binary":
        return _repair_binary(mask, record, cleaning)
    return _repair_classes(mask, record, cleaning)


def _repair_binary(mask: Mask, record: Record, cleaning: CleanOptions) -> Repaired:
    top, consent = own_foreground(record, cleaning.scheme), cleaning.scheme.consent
    colour, safe_edits = mask.layout == "colour", [edit for edit in cleaning.edits if edit.safe]
    # The verifier asks whether the file is two-toned. Where its edge lies is the user's choice.
    labels = _edited(threshold(mask, top, DEFAULT_THRESHOLD), safe_edits, mask)
    two_toned = _scaled(labels, top)
    cause, changed = verify_cleaning(mask, mask.plane, two_toned, colour, consent)
    if cleaning.threshold != DEFAULT_THRESHOLD:
        labels = _edited(threshold(mask, top, cleaning.threshold), safe_edits, mask)
        exact = cause != "jpeg-replayed" or np.array_equal(_scaled(labels, top), two_toned)
        cause = cause if exact else "jpeg"
    if record.tally.high > 0 and not labels.any():
        raise RefusedError("thresholding would empty it. Look at it, or lower --threshold")
    foreground = top if cleaning.foreground is None else cleaning.foreground
    if record.tally.high > 0:
        verify_renumbering([0, top], {0: 0, top: foreground}, colour, cleaning.values_asked)
    labels, guessed = _with_guesses(labels, cleaning, mask)
    return Repaired(_scaled(labels, foreground), cause, changed + guessed)


def _repair_classes(mask: Mask, record: Record, cleaning: CleanOptions) -> Repaired:
    scheme, stored = cleaning.scheme, as_spelt_in(mask, cleaning.scheme.colour)
    if scheme.colour and mask.palette is not None:
        colours = dict(zip(record.tally.values, record.palette_colours, strict=True))
        verify_renumbering(record.tally.values, colours, False, asked=False)
    safe_edits = [edit for edit in cleaning.edits if edit.safe]
    labels = _edited(snap_to_classes(mask, stored, record, scheme), safe_edits, mask)
    cause, changed = verify_cleaning(mask, stored, labels, scheme.colour, scheme.consent)
    if cause not in ("none", "jpeg-replayed", "rounding") and record.tally.noise:
        _refuse_erasing(scheme.thin_classes, stored, labels)
    labels, guessed = _with_guesses(labels, cleaning, mask)
    if cleaning.mapping:
        present = distinct_values(labels).tolist()
        verify_renumbering(present, cleaning.mapping, scheme.colour, cleaning.values_asked)
        labels = renumber(labels, cleaning.mapping)
    return Repaired(labels, cause, changed + guessed)


def _refuse_erasing(thin_classes: Sequence[Value], stored: Array, labels: Array) -> None:
    """A declared class that is nowhere broad may be a rim, which looks just like a blurred edge."""
    for value in thin_classes:
        near = np.count_nonzero((stored >= value - TOLERANCE) & (stored <= value + TOLERANCE))
        if 2 * np.count_nonzero(labels == value) < near:
            raise RefusedError(
                f"its class {value:g} is too thin to be told from its noise. Export it again, "
                "or leave that value out of --classes if no mask has it"
            )


def _with_guesses(labels: Array, cleaning: CleanOptions, mask: Mask) -> tuple[Array, int]:
    """Return the labels after the unsafe edits, and how many pixels those relabelled."""
    relabelled = 0
    for edit in (edit for edit in cleaning.edits if not edit.safe):
        before, labels = labels, _edited(labels, [edit], mask)
        if labels.shape == before.shape:
            relabelled += int(np.count_nonzero(labels != before))
    return labels, relabelled


def _edited(labels: Array, edits: list[Edit], mask: Mask) -> Array:
    for edit in edits:
        # An edit in place would also change the pixels that the verifier compares with.
        frozen = labels.view()
        frozen.flags.writeable = False
        try:
            labels = np.asarray(edit.apply(frozen, mask.header), labels.dtype)
        except (RefusedError, MemoryError):
            raise
        except Exception as error:
            raise MasklintError(
                f"The edit {type(edit).__name__} ({type(edit).__module__}) crashed: "
                f"{type(error).__name__}: {error}. Report it to its authors, and --ignore its rule."
            ) from error
    return labels


def _scaled(labels: Array, foreground: Value) -> Array:
    if foreground == 1:
        return labels
    whole = isinstance(foreground, int)
    return labels * (np.min_scalar_type(foreground).type if whole else np.float64)(foreground)
