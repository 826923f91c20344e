"""The map that a set was renumbered with, and which of its files still have the old values."""

from typing import Literal

from masklint.config.classes import ValueMap, parse_map
from masklint.config.settings import Kind
from masklint.measure.distances import TOLERANCE
from masklint.measure.mask import Record
from masklint.model.scheme import Consent, Scheme

#: unsure: its values are both old and new ones, as after a swap. same: the map changes nothing.
Numbering = Literal["old", "new", "unsure", "same"]


class StoredMap:
    def __init__(self, text: str) -> None:
        self.colour = "#" in text
        self.mapping = parse_map(text)
        if not self.colour and 0 not in self.mapping.values():
            self.mapping.setdefault(0, 0)
        self._moved = {old for old, new in self.mapping.items() if old != new}
        self._only_old = set(self.mapping) - set(self.mapping.values())

    def holds(self, given: ValueMap) -> bool:
        return given.items() <= self.mapping.items()

    def is_extended_by(self, given: ValueMap) -> bool:
        """Whether `given` says the same of every value that moves, and names more."""
        return not self.holds(given) and all(
            given.get(old) == self.mapping[old] for old in self._moved
        )

    def then(self, mapping: ValueMap) -> ValueMap:
        """Return the one map that does this one and then another."""
        return {old: mapping.get(new, new) for old, new in self.mapping.items()}

    def old_scheme(self, consent: Consent) -> Scheme:
        """Return what the values of files that lack the renumbering mean."""
        kind: Kind = "colours" if self.colour else "classes"
        values = tuple(sorted(self.mapping))
        consent = Consent(classes=values if consent.classes else ())
        return Scheme(kind=kind, values=values, colour=self.colour, consent=consent)

    def numbering(self, record: Record) -> Numbering:
        if self.colour:
            return "old" if record.header.channels > 1 or record.header.palette else "new"
        tally = record.tally
        values = set(tally.classes if tally.noise else tally.values)
        slack = TOLERANCE if record.is_compressed else 0
        if any(abs(value - old) <= slack for value in values for old in self._only_old):
            return "old"
        if not values <= set(self.mapping):
            return "new"
        return "unsure" if values & self._moved else "same"
