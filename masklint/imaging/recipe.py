"""How one mask is to be cleaned."""

from msgspec import Struct

from masklint.config.settings import DEFAULT_THRESHOLD
from masklint.imaging.raster import Value
from masklint.imaging.scheme import (
    Scheme,
)


class Recipe(Struct, frozen=True):
    """How to clean one mask."""

    scheme: Scheme
    threshold: int = DEFAULT_THRESHOLD
    #: What a binary mask's foreground becomes.
    foreground: int = 1
    #: New values for a class or colour mask.
    mapping: dict[Value, int] | None = None
    # The unsafe fixes.
    resize_to: tuple[int, ...] | None = None
    invert: bool = False
    #: Islands and holes of up to this many pixels go.
    speck_area: int = 0
