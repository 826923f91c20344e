"""Checking and cleaning one array in memory, as in a Dataset's `__getitem__`."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from masklint.config.classes import parse_classes
from masklint.config.loading import override
from masklint.config.settings import DEFAULT_THRESHOLD, FOREGROUNDS, Encoding, Kind, Settings
from masklint.engine.judging import judge
from masklint.engine.registry import choose_rules
from masklint.errors import RefusedError, UnreadableError
from masklint.formats.npy import from_array
from masklint.formats.raster import Array
from masklint.measure.channels import unpack
from masklint.measure.mask import Mask
from masklint.model.finding import Finding
from masklint.model.layout import SetLayout
from masklint.model.scheme import Scheme, is_lone_id
from masklint.repair.clean_options import CleanOptions
from masklint.repair.repairing import repair
from masklint.rules import MaskSet, Rule, Sample
from masklint.schemes.declared import settle_scheme
from masklint.storage.local import Storage

_NAME = "<array>"
#: The rules that need neither a file nor a set.
_RULES = [
    "channel-count",
    "empty-mask",
    "fractional-ids",
    "jpeg-artefacts",
    "non-binary",
    "non-finite",
    "not-a-mask",
    "stray-values",
    "unknown-class",
]


@cache
def _rules() -> list[Rule]:
    return choose_rules(Settings(select=_RULES))


def _load(array: ArrayLike, **given: object) -> tuple[Mask, Scheme, Settings]:
    settings = override(
        Settings(), {key: value for key, value in given.items() if value is not None}
    )
    settings.levels = {"empty-mask": "warning"}  # one array is not a whole set
    raster = from_array(np.asarray(array))
    if not raster.pixels.size:
        raise UnreadableError("the array has no pixels")
    if raster.pixels.dtype == np.uint8:  # it came from a picture, so a fourth channel is alpha
        raster = raster._replace(header=replace(raster.header, format="PNG"))
    mask = Mask(raster)
    table = parse_classes(settings.classes, Storage().open) if settings.classes else None
    declared = replace(settings.for_set(None), encoding=None)
    return mask, settle_scheme([mask.record()], frozenset(), declared, table), settings


def check_array(
    array: ArrayLike,
    *,
    kind: Kind | None = None,
    classes: str | Sequence[int | str] | None = None,
    ignore_value: int | None = None,
) -> list[Finding]:
    """The faults of a (rows, columns[, channels]) or (frames, rows, columns) mask.

    One array says little about its scheme, so give `kind` or `classes` if you know them.
    """
    mask, scheme, settings = _load(array, kind=kind, classes=classes, ignore_value=ignore_value)
    layout = SetLayout(_NAME, "", "", [], {_NAME: ()})
    masks = MaskSet(layout, scheme, [Sample(_NAME, mask.record())], {}, {}, str)
    return judge([masks], _rules(), settings)


def clean_array(
    array: ArrayLike,
    *,
    kind: Kind | None = None,
    classes: str | Sequence[int | str] | None = None,
    ignore_value: int | None = None,
    threshold: int = DEFAULT_THRESHOLD,
    encoding: Encoding = "0/1",
) -> Array:
    """A cleaned copy, as `fix` would write it: uint8 of one channel if the mask is binary.

    Raises RefusedError, a MasklintError, where `fix` would refuse. In a set of classes, pass
    `classes`: a mask that holds only 0 and 255 would otherwise be taken for a binary one.
    """
    mask, scheme, settings = _load(
        array,
        kind=kind,
        classes=classes,
        ignore_value=ignore_value,
        threshold=threshold,
        encoding=encoding,
    )
    record = mask.record()
    keeps_id = scheme.kind == "binary" and is_lone_id(scheme.foreground) and not kind
    foreground = None if keeps_id else FOREGROUNDS[encoding]
    cleaning = CleanOptions(scheme, settings.threshold, foreground, values_asked=bool(kind))
    try:
        plane = repair(mask, record, cleaning).plane
    except RefusedError as error:
        raise RefusedError(f"The mask was not cleaned: {error}.") from None
    return unpack(plane) if scheme.kind == "colours" else np.array(plane)
