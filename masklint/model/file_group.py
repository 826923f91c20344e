"""Files of one folder that are named alike, and so share a role."""

from dataclasses import dataclass, field
from typing import Literal

from masklint.storage.paths import join

#: aside: outputs and doc folders, which hold masks only if nothing else does.
Role = Literal["mask", "image", "prediction", "other", "aside"]
Words = tuple[str, ...]


@dataclass(eq=False, slots=True)
class FileGroup:
    folder: str
    extension: str
    #: The words that set these files apart in their folder: ("mask",) for `*_mask.png`.
    affix: Words
    names: list[str] = field(default_factory=list)
    stems: list[str] = field(default_factory=list)
    #: The affix is no known word, but other files have the same names without it.
    variant: bool = False
    role: Role | None = None
    reason: str = ""
    #: The role was stated, by the user or by a name, rather than guessed from content.
    named: bool = False
    #: It is named by a word that means nothing but masks. `seg` may also name their images.
    sure: bool = False
    #: The content leaves no doubt of the role.
    evident: bool = False
    #: Its sample was in colour.
    colour: bool = False
    #: The config's name for the set, or "" for --masks and --images.
    declared: str | None = None
    #: The folder's path below the root, without the names that only state the role.
    place: Words = ()
    #: The index in that path of the first name that states the role.
    role_depth: int | None = None

    @property
    def paths(self) -> list[str]:
        prefix = join(self.folder, "")
        return [prefix + name for name in self.names]
