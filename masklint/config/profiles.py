"""What each training framework needs of masks. The facts are in profiles.toml."""

from pathlib import Path

import msgspec

from masklint.errors import unknown_name


class Profile(msgspec.Struct, rename="kebab", frozen=True, forbid_unknown_fields=True):
    """Each sentence says what the framework does with masks of that sort. Empty means it copes."""

    title: str
    #: What a binary mask's foreground must be.
    foreground: int
    wrong_foreground: str
    #: The value that it ignores. None if it has none, or takes the one after the last id.
    ignore: int | None = None
    ignore_follows_ids: bool = False
    other_ignore: str = ""
    #: Values spread out to be seen, such as 0, 128, 255.
    levels: str = ""
    #: Ids with holes, such as 0, 1, 4.
    gaps: str = ""
    colours: str = ""
    palette: str = ""
    deep: str = ""
    #: Any set of classes.
    ids: str = ""
    #: What `fix` cannot do for the user.
    steps: tuple[str, ...] = ()

    def ignore_for(self, classes: int, present: float) -> float:
        """The ignore value that a set of so many classes should have."""
        if self.ignore_follows_ids:
            return classes
        return present if self.ignore is None else self.ignore


def load_profile(name: str) -> Profile:
    text = Path(__file__).with_name("profiles.toml").read_bytes()
    profiles = msgspec.toml.decode(text, type=dict[str, Profile])
    if name not in profiles:
        raise unknown_name("profile", name, profiles)
    return profiles[name]
