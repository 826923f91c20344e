"""How a sound set's values will load, and whether a loss can take them."""

from statistics import fmean

from masklint.model.scheme import Scheme, is_id_like
from masklint.rules import MaskSet
from masklint.wording import count, percent

_MAX_8_BIT = 255


def looks_black(masks: MaskSet) -> str | None:
    """Return that a set of 0/1 masks is not empty, if it is one."""
    exact = all(s.record.tally.classes[-1:] <= (1,) for s in masks.samples)
    if not masks.looks_black or masks.scheme.layered or not exact or not any(masks.areas):
        return None
    share = percent(fmean(masks.areas))
    return f"0/1 masks look black in a viewer, but these are not empty: {share} is foreground."


def how_it_loads(masks: MaskSet, convert: str | None, loader: str | None) -> str | None:
    """Return a sentence or two.

    `convert` is the command that would make ids from 0, and `loader` the code that needs 255.
    """
    scheme, headers = masks.scheme, [sample.record.header for sample in masks.samples]
    if not headers or scheme.kind == "continuous":
        return None
    if loader and masks.looks_black:
        return f"Masks are 0/1, but {loader}. If that loads them, fix with `--encoding 0/255`."
    if loader:
        return f"Masks have a bright foreground, which suits your loader: {loader}."
    if scheme.layered:
        planes = max(masks.planes(sample) for sample in masks.samples)
        return f"Masks load with an axis of {planes} planes, for a loss that takes one per label."
    if scheme.kind == "binary" and all(header.bits == 1 for header in headers):
        text = "1-bit masks load as true and false in Pillow, and as 0/255 in OpenCV."
    else:
        text = looks_black(masks) or _values(scheme)
    if any(header.palette for header in headers) and not scheme.colour:
        text += " They have a palette: Pillow reads its ids, and OpenCV its colours."
    if convert:
        text += f" {_purpose(masks)}, run `{convert}`"
    return text


def _purpose(masks: MaskSet) -> str:
    """Return what converting is for, or when it would be wrong."""
    scheme = masks.scheme
    if scheme.kind == "binary":
        return "For 8-bit greys of 0/1" if scheme.foreground == 1 else "For 0/1"
    values = scheme.values
    if scheme.colour or values[-1] - values[0] == len(values) - 1:
        return "For ids from 0"
    if is_id_like(values):
        return "Unless the gaps are classes that these masks lack"
    held = {s.record.tally.values for s in masks.samples if s.record.tally.distinct > 1}
    stretched = len(held) > 1 and all(own[-1] == _MAX_8_BIT for own in held)
    return "Unless each file was stretched to 255 by itself" if stretched else "For ids from 0"


def _values(scheme: Scheme) -> str:
    if scheme.kind == "soft":
        return (
            "Masks load as graded values, which are no class ids. `--kind binary` thresholds them."
        )
    if scheme.kind == "instances":
        return "Masks load as one id per object, not per class."
    if scheme.colour:
        return "Masks load as RGB colours, where a loss needs one id per pixel."
    if scheme.kind == "binary":
        top = f"{scheme.foreground:g}"
        fault = f"{top} is no class id for a two-class loss, unless your loader rescales it"
        return f"Masks load as 0 and {top}" + ("." if scheme.foreground == 1 else f": {fault}.")
    ignore = "" if scheme.ignore is None else f" Give the loss ignore_index={scheme.ignore:g}."
    return f"Masks load as {_ids(scheme)}.{ignore}"


def _ids(scheme: Scheme) -> str:
    values, classes = scheme.values, count(len(scheme.values), "class", "classes")
    if not values:
        return "the ignore value alone"
    needs = f"a loss for {classes} needs 0 to {len(values) - 1}"
    if values == tuple(range(len(values))):
        text = f"the ids 0 to {values[-1]}, for {classes}"
    elif values == tuple(range(1, len(values) + 1)):
        text = f"ids that start at 1, where {needs}"
    elif is_id_like(values):
        text = f"ids with gaps, up to {values[-1]:g}, where {needs}"
    else:
        text = f"the levels {scheme.examples(values)}, where {needs}"
    deep = values[-1] > _MAX_8_BIT
    return text + '. Ids above 255 do not survive `convert("L")` or a plain `cv2.imread`' * deep
