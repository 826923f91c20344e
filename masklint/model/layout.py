"""What discovery decides: the mask sets, and what belongs to each mask."""

from dataclasses import dataclass, field
from typing import NamedTuple

from masklint.model.file_group import FileGroup, Role, Verdict
from masklint.storage.local import Listing


class Split(NamedTuple):
    name: str
    #: Splits are compared only within one scope: fold 1's train set may hold fold 2's val set.
    scope: str = ""


class DeadEntries(NamedTuple):
    """The lines of a list file that name no file."""

    list_file: str
    entries: tuple[str, ...]


class Unchecked(NamedTuple):
    """Files that are in no set, for one reason."""

    paths: list[str]
    reason: str
    may_be_masks: bool = False


@dataclass(eq=False)
class SetLayout:
    name: str
    #: The folder that holds all of the masks.
    folder: str
    #: The nearest folder that holds the masks and their images.
    root: str
    groups: list[FileGroup]
    #: Every mask, in order, with its images.
    pairs: dict[str, tuple[str, ...]]
    words: frozenset[str] = frozenset()
    images_name: str = ""
    how: str = ""
    #: Its images are no flat drawings.
    has_photos: bool = False
    #: It lies where programs put their output, or beside masks that are named as such.
    may_be_output: bool = False
    #: The config's name for the set.
    declared: str | None = None
    #: Masks that lack an image, in folders where others have one.
    orphans: list[str] = field(default_factory=list)
    #: Likewise images, each with the folder in which its mask would be.
    unlabelled: dict[str, str] = field(default_factory=dict)
    #: The images of splits that have no masks at all.
    spare_images: list[str] = field(default_factory=list)
    #: The splits of each image, or of each mask that has none.
    splits: dict[str, tuple[Split, ...]] = field(default_factory=dict)
    dead_entries: list[DeadEntries] = field(default_factory=list)
    #: The nearest class table of each of its folders, once each.
    class_tables: list[str] = field(default_factory=list)
    #: If no mask has an image: the images nearby that no mask has.
    unclaimed_images: list[str] = field(default_factory=list)
    #: Files nearby that look like masks, and are in no set.
    unchecked_masks: list[Unchecked] = field(default_factory=list)
    #: Changed data that is in no set. It is reported on a set of its own, which has no masks.
    unchecked_changes: list[Unchecked] = field(default_factory=list)

    def splits_of(self, mask: str) -> tuple[Split, ...]:
        images = self.pairs[mask]
        return (images and self.splits.get(images[0])) or self.splits.get(mask, ())

    @property
    def images(self) -> list[str]:
        return list(dict.fromkeys(image for images in self.pairs.values() for image in images))


@dataclass
class Layout:
    """The findings of discovery below one root."""

    root: str
    listing: Listing
    verdicts: dict[FileGroup, Verdict]
    sets: list[SetLayout]
    #: Folders that were passed over, and why.
    notes: dict[str, str] = field(default_factory=dict)
    unchecked: list[Unchecked] = field(default_factory=list)

    @property
    def groups(self) -> list[FileGroup]:
        return list(self.verdicts)

    def having(self, role: Role) -> list[FileGroup]:
        return [group for group, verdict in self.verdicts.items() if verdict.role == role]
