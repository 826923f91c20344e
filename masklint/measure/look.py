"""Whether a file's content is a mask's or a photo's, judged from its tally.

The limits are empirical: they part real masks, however damaged, from their own images.
"""

from typing import Literal

from masklint.formats.raster import Value
from masklint.measure.noise import Noise
from masklint.measure.tally import Tally

Look = Literal["mask", "unsure", "photo"]

#: No photo has so few values.
_FEW_VALUES = 24
#: A noisy file with more channels than RGBA, or more flat values than a label set, is an image.
_MAX_CHANNELS = 4
_MAX_CLASSES = 48

#: A cubic spline overshoots the highest id, and ripples a flat region, by less than these.
_MAX_OVERSHOOT = 1.5
_NEARLY_WHOLE = 0.1
_DIVIDED_IDS = _MAX_CLASSES / 255

#: The flat share is that of the pixels which hold exactly a class's value.
_HALF_FLAT = 0.5
#: Light noise leaves hardly a pixel far from every class.
_LIGHT_NOISE = 0.02
#: Heavy JPEG noise leaves few exact values, but some.
_MIN_FLAT_WHEN_SEPARATE = 0.02

#: Flatter than this it is no photo, though it may be a small picture on a plain ground.
_NEARLY_ALL_FLAT = 0.85
#: Such a picture is a wide "edge". Blur makes wide edges too, but smooth ones.
_MAX_SMOOTH_EDGE_WIDTH = 10
_MAX_GRAINY_EDGE_WIDTH = 2
_GRAINY_EDGE = 0.25

#: JPEG bleeds colour, so a colour mask keeps fewer exact values than a grey one.
_MAX_COLOUR_UNEXPLAINED = 0.15
_MIN_COLOUR_FLAT = 0.2
#: With more colours than this it may be a drawing, and has to be flatter to escape "photo".
_MAX_COLOUR_CLASSES = 20
_MIN_MANY_COLOURS_FLAT = 0.55

#: Vessels and mattes lose up to this share of their pixels to in-between values.
_MAX_GREY_UNEXPLAINED = 0.3
#: Fine structures have sharp edges, and a background, a foreground and perhaps one more class.
_MAX_FINE_EDGE_WIDTH = 3
_MAX_FINE_CLASSES = 3
#: A matte's foreground is within JPEG's drift of white, and it has few flat greys.
_NEAR_WHITE = 240
_MAX_MATTE_CLASSES = 12

#: Sensor noise makes many pixels a peak or dip. A smooth photo has next to nothing flat.
_PHOTO_GRAIN = 0.2
_PHOTO_UNEXPLAINED = 0.85
#: Soft masks may be far from every class too, but they are smooth.
_MAX_SOFT_UNEXPLAINED = 0.5
_MAX_SOFT_GRAIN = 0.1


def judge_look(tally: Tally, channels: int, colour: bool) -> Look:
    """Return what a file with this tally looks like."""
    noise = tally.noise
    if noise is None or tally.distinct <= _FEW_VALUES or blurred_ids(tally):
        return "mask"
    flat = _flat_share(tally)
    if channels > _MAX_CHANNELS or len(tally.classes) > _MAX_CLASSES:
        resized_instances = channels == 1 and flat > _NEARLY_ALL_FLAT
        return "unsure" if resized_instances else "photo"
    if _classes_explain_it(noise, flat):
        return "mask"
    if flat > _NEARLY_ALL_FLAT:
        return "unsure" if _has_wide_edges(noise) else "mask"
    return _colour_look(tally, noise, flat) if colour else _grey_look(tally, noise)


def blurred_ids(tally: Tally) -> tuple[Value, ...]:
    """Return the classes of a float mask of several ids that was resized smoothly, if it is one.

    Such a mask may have a new value in every pixel, as a photo has.
    """
    if isinstance(sum(tally.values), int) or not tally.classes:
        return ()
    if tally.high > _MAX_OVERSHOOT * tally.classes[-1] or tally.low < -tally.classes[-1]:
        return ()
    whole = sorted({round(v) for v in tally.classes if abs(v - round(v)) < _NEARLY_WHOLE})
    if len(set(whole) - {0}) > 1 and whole[-1] <= _MAX_CLASSES:
        return tuple(whole)
    marked = set(tally.classes) - {0}  # ids that were divided too, as scikit-image does
    level = tally.count(marked) > _HALF_FLAT * (tally.pixels - tally.count((0,)))
    return tally.classes if len(marked) > 1 and level and tally.high < _DIVIDED_IDS else ()


def is_half_flat(tally: Tally) -> bool:
    """Whether at least half of the pixels hold exactly a class's value."""
    return _flat_share(tally) >= _HALF_FLAT


def is_too_grainy_to_be_soft(noise: Noise) -> bool:
    return noise.unexplained > _MAX_SOFT_UNEXPLAINED and noise.grain > _MAX_SOFT_GRAIN


def has_grain(noise: Noise) -> bool:
    return noise.grain > _PHOTO_GRAIN


def _flat_share(tally: Tally) -> float:
    return tally.count(tally.classes) / tally.pixels


def _classes_explain_it(noise: Noise, flat: float) -> bool:
    lightly_damaged = noise.unexplained < _LIGHT_NOISE and flat > _HALF_FLAT
    return lightly_damaged or (noise.separate and flat > _MIN_FLAT_WHEN_SEPARATE)


def _has_wide_edges(noise: Noise) -> bool:
    grainy = noise.grain > _GRAINY_EDGE
    return noise.edge_width > (_MAX_GRAINY_EDGE_WIDTH if grainy else _MAX_SMOOTH_EDGE_WIDTH)


def _colour_look(tally: Tally, noise: Noise, flat: float) -> Look:
    if noise.unexplained >= _MAX_COLOUR_UNEXPLAINED:
        return "photo"
    if flat > _MIN_COLOUR_FLAT and len(tally.classes) <= _MAX_COLOUR_CLASSES:
        return "mask"
    return "unsure" if flat > _MIN_MANY_COLOURS_FLAT else "photo"


def _grey_look(tally: Tally, noise: Noise) -> Look:
    if _is_fine_structure(tally, noise) or _is_matte(tally, noise):
        return "mask"
    photo = has_grain(noise) or noise.unexplained > _PHOTO_UNEXPLAINED
    return "photo" if photo else "unsure"


def _is_fine_structure(tally: Tally, noise: Noise) -> bool:
    """Whether it is like vessels or cracks, whose pixels are nearly all on an edge."""
    return (
        noise.unexplained < _MAX_GREY_UNEXPLAINED
        and noise.edge_width < _MAX_FINE_EDGE_WIDTH
        and len(tally.classes) <= _MAX_FINE_CLASSES
    )


def _is_matte(tally: Tally, noise: Noise) -> bool:
    """Whether it stays near black or white, however rough it is, with more white than grey."""
    white = tally.count(value for value in tally.values if _NEAR_WHITE <= value <= 255)
    few_greys = noise.unexplained < min(_MAX_GREY_UNEXPLAINED, white / tally.pixels)
    return few_greys and len(tally.classes) <= _MAX_MATTE_CLASSES
