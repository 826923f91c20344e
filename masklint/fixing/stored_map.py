"""Applying the map that a set was renumbered with to files that still have the old values."""

from collections.abc import Iterable, Sequence
from typing import Literal

from masklint.fixing.files import digest_of
from masklint.fixing.renumbering import Mapping, parse_map
from masklint.fixing.store import KeptFix
from masklint.measure.distances import TOLERANCE
from masklint.measure.mask import Record
from masklint.model.scheme import Consent, Scheme, as_whole
from masklint.rules import Sample

#: unsure: its values are both old and new ones, as after a swap, and no journal knows the file.
#: same: the map would leave it as it is.
Numbering = Literal["old", "new", "unsure", "same"]


class StoredMap:
    def __init__(self, text: str) -> None:
        self.colour = "#" in text
        self.mapping = parse_map(text)
        if not self.colour and 0 not in self.mapping.values():
            self.mapping.setdefault(0, 0)
        self._moved = {old for old, new in self.mapping.items() if old != new}
        self._only_old = set(self.mapping) - set(self.mapping.values())

    def holds(self, given: Mapping) -> bool:
        return given.items() <= self.mapping.items()

    def then(self, mapping: Mapping) -> Mapping:
        """Return the one map that does this one and then another."""
        return {old: mapping.get(new, new) for old, new in self.mapping.items()}

    def for_old_files(self, records: Iterable[Record], consent: Consent) -> tuple[Scheme, Mapping]:
        """Return what the old values mean, and the map with the files' near-whole floats added."""
        near_whole = {v for record in records for v in record.tally.values if isinstance(v, float)}
        mapping = self.mapping | {
            value: self.mapping[as_whole(value)]
            for value in near_whole
            if as_whole(value) in self.mapping
        }
        kind: Literal["colours", "classes"] = "colours" if self.colour else "classes"
        values = tuple(sorted(mapping))
        consent = Consent(classes=values if consent.classes else ())
        return Scheme(kind=kind, values=values, colour=self.colour, consent=consent), mapping

    def numberings(
        self, samples: Sequence[Sample], runs: Sequence[KeptFix], folder: str
    ) -> dict[str, Numbering]:
        """`runs` are the kept runs that may have written the masks below `folder`."""
        found = {sample.path: self._by_values(sample.record) for sample in samples}
        if "unsure" in found.values():
            known = _journalled(runs, folder)
            for path in [path for path, numbering in found.items() if numbering == "unsure"]:
                found[path] = known.get(digest_of(path) or "", "unsure")
        return found

    def _by_values(self, record: Record) -> Numbering:
        if self.colour:
            return "old" if record.header.channels > 1 or record.header.palette else "new"
        tally = record.tally
        values = {as_whole(value) for value in (tally.classes if tally.noise else tally.values)}
        slack = TOLERANCE if record.is_compressed else 0
        if any(abs(value - old) <= slack for value in values for old in self._only_old):
            return "old"
        if not values <= set(self.mapping):
            return "new"
        return "unsure" if values & self._moved else "same"


def _journalled(runs: Sequence[KeptFix], folder: str) -> dict[str, Numbering]:
    """By digest: the files that the first renumbering read, and those written since the last."""
    runs = sorted(runs, key=lambda run: run.journal.time)
    steps = [index for index, run in enumerate(runs) if run.renumbered(folder)]
    if not steps:
        return {}
    known: dict[str, Numbering] = {e.before: "old" for e in runs[steps[0]].journal.entries}
    for run in runs[steps[-1] :]:
        known |= {entry.after: "new" for entry in run.journal.entries}
    return known
