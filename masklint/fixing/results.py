"""What `fix` and `undo` tell their caller. Paths are as the user should see them."""

from dataclasses import dataclass, field

from masklint.model.finding import Finding
from masklint.wording import count


@dataclass
class Fixed:
    path: str
    new_path: str
    #: Pixels that were noise, or that an unsafe fix changed. A new encoding does not count.
    pixels_changed: int
    #: The share of its nonzero pixels that became background.
    area_lost: float = field(default=0, repr=False)
    #: What accounts for the noisy pixels. With "jpeg-replayed", the result is proved exact.
    cause: str = field(default="none", repr=False)
    #: What else became of it, such as "resized to 256x192".
    changes: list[str] = field(default_factory=list, repr=False)


@dataclass
class Refused:
    path: str
    reason: str


@dataclass
class FixedSet:
    name: str
    scheme: str
    masks: int
    fixed: int = 0
    #: What foreground is written as, in a binary set.
    foreground: int | None = None
    #: Whether that differs from what it was.
    re_encoded: bool = False
    #: (old value, new id, class name), if the set was renumbered.
    table: list[tuple[str, int, str]] = field(default_factory=list)
    #: What a model that predicts exactly the fixed masks would score against the old ones.
    dice_before: dict[str, float] = field(default_factory=dict)
    #: How many fixed masks had been through JPEG, and how many of those are proved exact.
    jpegs: int = 0
    proved_exact: int = 0
    #: Its values should have changed, and could not. A note says why.
    blocked: bool = False


@dataclass(repr=False)
class FixResult:
    sets: list[FixedSet] = field(default_factory=list)
    fixed: list[Fixed] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    #: The list files in which renamed masks were updated.
    lists: list[str] = field(default_factory=list)
    #: The class tables and config files that were written.
    declarations: list[str] = field(default_factory=list)
    #: The errors that a check still finds.
    remaining: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: What was kept for the user's loader, and what may break one.
    advice: list[str] = field(default_factory=list)
    #: The folders that keep originals, with their sizes in bytes.
    originals: dict[str, int] = field(default_factory=dict)
    dry_run: bool = False
    output: str | None = None
    profile: str | None = None

    def __repr__(self) -> str:
        return (
            f"FixResult({len(self.fixed):,} {'to fix' if self.dry_run else 'fixed'}, "
            f"{len(self.refused):,} refused, {count(len(self.remaining), 'error')} left)"
        )


@dataclass(repr=False)
class UndoResult:
    restored: list[str] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    earlier_runs: int = 0
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"UndoResult({len(self.restored):,} restored, {len(self.refused):,} refused)"
