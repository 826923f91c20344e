"""Files of one folder that are named alike, the evidence about them, and the role they get."""

from typing import Literal, NamedTuple

from msgspec import Struct

from masklint.formats.registry import VOLUME_EXTENSIONS
from masklint.measure.look import Look
from masklint.storage.paths import join

Role = Literal["mask", "image", "prediction", "skipped"]
#: What a word in a name may say. Outputs hold masks only if nothing else does.
WordRole = Literal["mask", "image", "prediction", "rendering", "output"]
Words = tuple[str, ...]


class Declaration(NamedTuple):
    """The role that the user gave to some files."""

    role: Literal["mask", "image"]
    #: The config's name for the set, a pair list's name, or "" for --masks and --images.
    set_name: str


class Hint(NamedTuple):
    """The word in a group's names that says most about its role."""

    role: WordRole
    word: str
    where: Literal["folder", "file"]
    #: The content cannot overrule it.
    firm: bool = True
    #: A word against masks that counts only if the content is not flat.
    rival: str = ""

    def __str__(self) -> str:
        return f"'{self.word}' in the {self.where} name"


class Content(NamedTuple):
    """What a few of a group's files hold."""

    look: Look
    #: Every one is flat, with sharp edges.
    plainly_flat: bool
    in_colour: bool
    #: Every one is free of noise and blur, as a label map is and a chart is not.
    exact: bool
    #: Every one marks only a few single points.
    landmarks: bool
    #: Every one is exact, and stores values that are too low to be meant for the eye.
    small_ids: bool


class FileGroup(Struct, frozen=True, eq=False):
    folder: str
    extension: str
    #: The words that set these files apart in their folder: ("mask",) for `*_mask.png`.
    affix: Words
    names: list[str]
    stems: list[str]
    #: The affix is no known word, but other files have the same names without it.
    variant: bool = False
    declared: Declaration | None = None
    #: It is one file, whose whole name the sister folders of other cases have too.
    in_every_case: bool = False
    #: The folder's path below the root, without the names that only state the role.
    place: Words = ()
    #: The index in that path of the first name that states the role.
    role_depth: int | None = None
    hint: Hint | None = None
    #: None if the names settle the role, or if no file could be read.
    content: Content | None = None

    @property
    def paths(self) -> list[str]:
        prefix = join(self.folder, "")
        return [prefix + name for name in self.names]

    @property
    def stated_role(self) -> WordRole | None:
        """The role according to the user, or else to the names."""
        stated = self.declared or self.hint
        return stated.role if stated else None

    @property
    def holds_volumes(self) -> bool:
        return self.extension.lower() in VOLUME_EXTENSIONS

    @property
    def look(self) -> Look | None:
        return self.content.look if self.content else None

    @property
    def is_in_colour(self) -> bool:
        return self.content is not None and self.content.in_colour

    @property
    def is_plainly_flat(self) -> bool:
        return self.content is not None and self.content.plainly_flat


class Verdict(NamedTuple):
    role: Role
    reason: str
    #: It was skipped, but the user should look: these may be masks.
    may_be_masks: bool = False
