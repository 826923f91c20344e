"""The one cleaning function. `fix`, `eval` and `clean_array` call it once `refusal` allows."""

import numpy as np

from masklint.imaging.channels import as_colours, components
from masklint.imaging.mask import Mask, Record
from masklint.imaging.neighbours import resize_nearest
from masklint.imaging.raster import Array, Value
from masklint.imaging.recipe import Recipe
from masklint.imaging.runs import find_runs, strips
from masklint.imaging.scheme import (
    is_smeared,
    own_foreground,
    stray_pixels,
)
from masklint.imaging.snapping import snap


def clean(mask: Mask, record: Record, recipe: Recipe) -> Array:
    """The cleaned plane of a mask that `refusal` lets through. Colours stay packed."""
    if recipe.scheme.kind == "binary":
        plane = _clean_binary(mask, record, recipe)
    else:
        plane = _clean_classes(mask, record, recipe)
    return resize_nearest(plane, recipe.resize_to) if recipe.resize_to else plane


def _clean_binary(mask: Mask, record: Record, recipe: Recipe) -> Array:
    top = own_foreground(record, recipe.scheme)
    if record.layout == "colour":
        ink = components(np.array(top), True)
        share = recipe.threshold / 255 * float(ink @ ink)
        parts = [components(rows, True) @ ink >= share for rows in strips(mask.plane)]
        chosen = np.concatenate(parts).reshape(mask.plane.shape)
    elif mask.plane.dtype.kind == "f":
        chosen = mask.plane >= mask.plane.dtype.type(recipe.threshold * top / 255)
    else:
        chosen = mask.plane >= -(-recipe.threshold * int(top) // 255)
    if recipe.invert:
        chosen = ~chosen
    if recipe.speck_area:
        chosen = _without_specks(chosen, recipe.speck_area)
    plane = chosen.view(np.uint8)
    if recipe.foreground == 1:
        return plane
    return plane * np.min_scalar_type(recipe.foreground).type(recipe.foreground)


def _without_specks(chosen: Array, area: int) -> Array:
    from skimage.measure import label

    for fill, connectivity in ((False, 2), (True, 1)):
        regions = label(chosen != fill, connectivity=connectivity)
        small = np.bincount(regions.ravel()) <= area
        if fill:  # background that reaches the border is no hole
            small[regions[[0, -1]]] = small[regions[:, [0, -1]]] = False
        small[0] = False
        if not small[1:].all() or fill:  # a mask of nothing but specks keeps them
            chosen = np.where(small[regions], fill, chosen)
    return chosen


def _clean_classes(mask: Mask, record: Record, recipe: Recipe) -> Array:
    plane, scheme = mask.plane, recipe.scheme
    if scheme.colour and record.layout != "colour":
        plane = as_colours(plane)
    if stray_pixels(record, scheme):
        classes = np.array(sorted(scheme.legal))
        classes = classes[classes.astype(plane.dtype) == classes].astype(plane.dtype)
        noise = record.tally.noise if is_smeared(record, scheme) else None
        plane = snap(plane, classes, scheme.colour, noise)
    return plane if recipe.mapping is None else renumber(plane, recipe.mapping)


def renumber(plane: Array, mapping: dict[Value, int]) -> Array:
    """A plane that holds only the keys of `mapping`, with their values instead."""
    keys = np.array(sorted(mapping))
    low, high = min(mapping.values()), max(mapping.values())
    dtype = np.min_scalar_type(high) if low >= 0 else np.int32
    ids = np.array([mapping[key] for key in sorted(mapping)], dtype)
    parts = [
        np.repeat(ids[keys.searchsorted(runs.values)], runs.lengths)
        for runs in map(find_runs, strips(plane))
    ]
    return np.concatenate(parts).reshape(plane.shape)
