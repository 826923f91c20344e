"""What each training framework needs of masks. The facts are in profiles.toml."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

from masklint.errors import unknown_name


class Profile(msgspec.Struct, rename="kebab", frozen=True, forbid_unknown_fields=True):
    """Each sentence says what the framework does with masks of that sort. Empty means it copes."""

    title: str
    #: What a binary mask's foreground must be.
    foreground: int
    wrong_foreground: str = ""
    #: It divides 8-bit masks by 255, and no others.
    divides: bool = False
    #: The value that it ignores. None if it has none, or takes the one after the last id.
    ignore: int | None = None
    ignore_follows_ids: bool = False
    other_ignore: str = ""
    #: It casts masks to 8 bits, so that -1 and 65535 arrive as 255.
    wraps: bool = False
    #: Values spread out to be seen, such as 0, 128, 255.
    levels: str = ""
    #: Ids with holes, such as 0, 1, 4.
    gaps: str = ""
    #: Ids that start above 0, such as 1, 2, 3.
    no_zero: str = ""
    colours: str = ""
    #: Ids above 255.
    deep: str = ""
    soft: str = ""
    #: Any set of classes.
    ids: str = ""
    #: The library that it reads masks with. None if the user writes the loader.
    reader: Literal["pillow", "opencv", "scikit-image"] | None = None
    #: The endings of the flat masks that it loads. Empty if the user's code opens the files.
    endings: tuple[str, ...] = ()
    volume_endings: tuple[str, ...] = ()
    #: These two follow its title.
    palette: str = ""
    grey_palette: str = ""
    #: How far, relatively, a volume's spacing may be from its image's. None if it does not look.
    spacing_tolerance: float | None = None
    #: Patterns for the path of a mask, which show that a dataset was laid out for it.
    layouts: tuple[str, ...] = ()
    #: A file that has to lie where the pattern starts, as well.
    layout_file: str = ""
    #: What `fix` cannot do for the user.
    steps: tuple[str, ...] = ()

    def ignore_for(self, classes: int, present: float) -> float:
        """The ignore value that a set of so many classes should have."""
        if self.ignore_follows_ids:
            return classes
        return present if self.ignore is None else self.ignore

    def ignores(self, value: float, classes: int) -> bool:
        """Whether it takes `value` for the ignore value, in a set of so many classes."""
        return (value % 256 if self.wraps else value) == self.ignore_for(classes, value)

    def holds(self, classes: int) -> bool:
        """Whether so many ids from 0 stay below a fixed ignore value."""
        return self.ignore is None or classes <= self.ignore


def _load_profiles() -> dict[str, Profile]:
    text = Path(__file__).with_name("profiles.toml").read_bytes()
    return msgspec.toml.decode(text, type=dict[str, Profile])


def profile_for_layout(mask: str, has_file: Callable[[str], bool]) -> tuple[str, Profile] | None:
    """Return the name and profile of the framework whose layout a mask's path has, if any."""
    for name, profile in _load_profiles().items():
        for pattern in profile.layouts:
            match = re.search(pattern, mask)
            beside = match and f"{mask[: match.start()]}/{profile.layout_file}"
            if beside and (not profile.layout_file or has_file(beside)):
                return name, profile
    return None


def load_profile(name: str) -> Profile:
    profiles = _load_profiles()
    if name not in profiles:
        raise unknown_name("profile", name, profiles)
    return profiles[name]
