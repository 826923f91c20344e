"""Checking and cleaning one array in memory, as in a Dataset's `__getitem__`."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from masklint.config.loading import override
from masklint.config.settings import DEFAULT_THRESHOLD, FOREGROUNDS, Encoding, Kind, Settings
from masklint.engine.in_memory import measure_source, rules_for_arrays, scheme_for
from masklint.engine.judging import judge
from masklint.engine.registry import choose_rules
from masklint.errors import RefusedError, UnreadableError
from masklint.formats.raster import Array
from masklint.measure.channels import unpack
from masklint.measure.mask import Mask
from masklint.model.finding import Finding, stable_id
from masklint.model.scheme import is_lone_id
from masklint.repair.clean_options import CleanOptions
from masklint.repair.repairing import repair
from masklint.rules import Rule
from masklint.sources.axes import Axes, lone_axes
from masklint.sources.memory import ArraySample, Member, MemorySource, to_array, to_rasters

_NAME = "<array>"


@cache
def _rules() -> list[Rule]:
    return rules_for_arrays(choose_rules(Settings()))


def _settings(**given: object) -> Settings:
    settings = override(
        Settings(), {key: value for key, value in given.items() if value is not None}
    )
    settings.levels = {"empty-mask": "warning"}  # one array is not a whole set
    return settings


def _pixels(array: ArrayLike) -> Array:
    pixels = to_array(array)
    if pixels.dtype.kind not in "biuf" or pixels.ndim < 2:
        raise UnreadableError(
            f"the array holds {pixels.dtype} of shape {pixels.shape}. Pass a 2-D or 3-D numeric one"
        )
    if not pixels.size:
        raise UnreadableError("the array has no pixels")
    return pixels


def check_array(
    array: ArrayLike,
    *,
    kind: Kind | None = None,
    classes: str | Sequence[int | str] | None = None,
    ignore_value: int | None = None,
) -> list[Finding]:
    """The faults of a flat mask or a volume. Channels, or one-hot planes, come first or last.

    One array says little about its scheme, so give `kind` or `classes` if you know them.
    """
    settings = _settings(kind=kind, classes=classes, ignore_value=ignore_value)
    pixels = _pixels(array)
    (raster,) = to_rasters(pixels, lone_axes(pixels))
    source = MemorySource(_NAME, {Member(0): ArraySample(raster)})
    findings = judge([measure_source(source, _rules(), settings)], _rules(), settings)
    for finding in findings:
        finding.path, finding.id = _NAME, stable_id(finding.rule, _NAME)
    return findings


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
    settings = _settings(
        kind=kind,
        classes=classes,
        ignore_value=ignore_value,
        threshold=threshold,
        encoding=encoding,
    )
    pixels = _pixels(array)
    axes = lone_axes(pixels)
    if not axes.channels_last:  # planes are cleaned as frames are, and so stay apart
        axes = Axes((), pixels.shape, channels_last=False)
    mask = Mask(*to_rasters(pixels, axes))
    record = mask.record()
    scheme = scheme_for([record], frozenset(), settings)
    keeps_id = scheme.kind == "binary" and is_lone_id(scheme.foreground) and not kind
    foreground = None if keeps_id else FOREGROUNDS[encoding]
    cleaning = CleanOptions(scheme, settings.threshold, foreground, values_asked=bool(kind))
    try:
        plane = repair(mask, record, cleaning).plane
    except RefusedError as error:
        raise RefusedError(f"The mask was not cleaned: {error}.") from None
    return unpack(plane) if scheme.kind == "colours" else np.array(plane)
