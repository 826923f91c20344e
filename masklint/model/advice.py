"""What `fix` would do, as `check` tells it."""

from dataclasses import dataclass, field
from typing import NamedTuple


class WayOn(NamedTuple):
    """Options with which `fix` would cure errors that it otherwise leaves."""

    options: str
    errors: int
    #: The folder to run it on, if the options would be wrong for other sets of the run.
    folder: str | None = None


@dataclass
class Advice:
    #: What a plain `fix` would keep for the user's loader, and what may break one.
    for_loaders: list[str] = field(default_factory=list)
    #: By set: the loading code that needs a foreground of 255.
    needs_white: dict[str, str] = field(default_factory=dict)
    ways_on: list[WayOn] = field(default_factory=list)
    #: By set: the options with which `fix` would turn its values into ids from 0, if any would.
    conversions: dict[str, str] = field(default_factory=dict)
    #: The name and title of the profile that the layout suggests, if none is in force.
    profile: tuple[str, str] | None = None
