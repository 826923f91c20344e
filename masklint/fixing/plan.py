"""What is to be written for each mask of a set."""

from dataclasses import dataclass, field

from msgspec import Struct

from masklint.config.classes import ValueMap
from masklint.config.settings import Encoding
from masklint.measure.mask import Record
from masklint.repair.clean_options import CleanOptions
from masklint.rules import MaskSet


@dataclass(frozen=True)
class FixOptions:
    encoding: Encoding | None = None
    output: str | None = None
    dry_run: bool = False
    unsafe_fixes: bool = False
    map: str | None = None
    to_ids: bool = False
    backup_dir: str | None = None
    #: The plan only informs `check`, so it does not matter whether the folders can be written.
    estimate: bool = False


class Change(Struct, gc=False):
    path: str
    new_path: str
    format: str
    record: Record
    cleaning: CleanOptions
    keep_palette: bool


@dataclass
class Values:
    """The values that a set's masks are to have."""

    cleaning: CleanOptions
    #: Every mask is brought into one form. Otherwise only those with findings are touched.
    uniform: bool = False
    #: The old and the new values, if they change for the whole set.
    moves: ValueMap | None = None
    #: Only these masks are renumbered: the rest of the set has been already.
    only: frozenset[str] | None = None
    #: What later runs should remember, by the fields of `Choice`.
    chosen: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    #: The values should have changed, and could not.
    blocked: bool = False
    #: The loading code that made it keep a foreground of 255, and what that does.
    kept_for: str | None = None


@dataclass(eq=False)
class SetPlan:
    masks: MaskSet
    values: Values
    changes: list[Change] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    #: The old and the new bytes of each class table that has to follow.
    tables: dict[str, tuple[bytes, bytes]] = field(default_factory=dict)
    #: The loading code that made it keep the masks' names, and what that does.
    names_kept_for: str | None = None
    #: Where the masks are read, if they change their encoding or names and such code was found.
    loader: str | None = None
    #: The loading code that 0/1 will break, because the user has asked for that.
    breaks: str | None = None
    #: The code that may load the masks, and could not be read.
    unread_code: list[str] = field(default_factory=list)

    @property
    def writes_zero_one(self) -> bool:
        """Whether masks that load as something else would become 0/1."""
        # OpenCV and Pillow's "L" read a 1-bit file as 0/255.
        one_bit = any(change.record.header.bits == 1 for change in self.changes)
        return self.values.cleaning.foreground == 1 and bool(self.values.moves or one_bit)

    @property
    def renames(self) -> bool:
        return any(change.path != change.new_path for change in self.changes)

    @property
    def holdouts(self) -> list[str]:
        """The masks that would be left behind with the old values."""
        masks, values = self.masks, self.values
        if not values.moves:
            return []
        left = [*self.refused, *(path for path in masks.unreadable if path in masks.layout.pairs)]
        if values.only is not None:
            return [path for path in left if path in values.only]
        blank = {s.path for s in masks.samples if s.record.tally.values == (0,)} if left else set()
        return [path for path in left if path not in blank or values.moves.get(0)]
