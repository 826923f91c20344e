"""Choosing the values that a set's masks are to have: an encoding, new ids, or the present ones."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from msgspec.structs import replace

from masklint.config.settings import FOREGROUNDS, Choice
from masklint.engine.run import Audit, Run
from masklint.errors import MasklintError, RefusedError
from masklint.fixing import renumbering
from masklint.fixing.class_ids import other_classes
from masklint.fixing.plan import FixOptions, Values
from masklint.fixing.store import Store
from masklint.fixing.stored_map import StoredMap
from masklint.model.scheme import as_whole, is_lone_id, own_foreground
from masklint.repair.clean_options import CleanOptions
from masklint.rules import MaskSet
from masklint.wording import quote

_ENCODING_OF = {foreground: encoding for encoding, foreground in FOREGROUNDS.items()}
_UNSURE = (
    "its values are the same before and after the set's map, so it may or may not have been "
    "renumbered. If it has not, renumber a copy in a folder of its own"
)


class ValueChooser:
    def __init__(
        self, masks: MaskSet, earlier: Choice, audit: Audit, run: Run, options: FixOptions
    ) -> None:
        self._masks, self._earlier, self._audit, self._run = masks, earlier, audit, run
        self._options, self._settings = options, audit.settings
        self._scheme = replace(
            masks.scheme, alpha_held=masks.scheme.alpha_held or earlier.alpha_held
        )
        self._cleaning = CleanOptions(self._scheme, self._settings.threshold)
        self._outside = [p for p in masks.layout.pairs if not audit.survey.scope.holds(p)]
        #: No mask is left out, so the set's values may change. A new tree holds only what is named.
        self._whole = not self._settings.staged and (not self._outside or bool(options.output))
        self._given = renumbering.parse_map(options.map) if options.map else None
        self._stored = StoredMap(earlier.map) if earlier.map else None

    def wanted(self) -> Values:
        """Raises RefusedError if the values cannot change as asked."""
        if later := self._for_later_files():
            return later
        if (self._given or self._options.to_ids) and not self._whole:
            raise MasklintError(
                f"--map and --to-ids renumber a whole set. Name all of {self._masks.name}."
            )
        if self._scheme.kind == "soft":
            return Values(self._cleaning)
        mapping = self._from_map()
        values = self._binary(mapping) if self._scheme.kind == "binary" else self._classes(mapping)
        if self._given and not mapping:
            described = f"{self._masks.name} ({self._scheme.describe()})"
            values.notes.append(f"--map changes nothing in {described}.")
        return values

    def present(self, refused: Collection[str] = ()) -> Values:
        """Keep the set's values, and clean only the masks that have findings."""
        binary = self._scheme.kind == "binary"
        return Values(replace(self._cleaning, foreground=self._usual(refused) if binary else None))

    @cached_property
    def _foregrounds(self) -> dict[str, int | None]:
        """By mask, if it has one. None stands for a fraction, which no encoding keeps."""
        found: dict[str, int | None] = {}
        for sample in self._masks.samples:
            record = sample.record
            if record.tally.high > 0 and record.header.bits > 1:
                colour = record.layout == "colour"
                own = 255 if colour else as_whole(own_foreground(record, self._scheme))
                found[sample.path] = own if isinstance(own, int) else None
        return found

    def _usual(self, refused: Collection[str] = ()) -> int | None:
        votes = Counter(own for path, own in self._foregrounds.items() if path not in refused)
        expected = 255 if self._scheme.colour else round(self._scheme.foreground)
        return max(votes, key=lambda own: (votes[own], own == expected), default=expected)

    @cached_property
    def _numberings(self) -> dict[str, str]:
        if not self._stored:
            return {}
        layout = self._masks.layout
        stores = Store.above(layout.root, self._options.backup_dir)
        runs = [run for store in stores for run in store.runs()]
        return dict(self._stored.numberings(self._masks.samples, runs, layout.folder))

    @property
    def _all_old(self) -> bool:
        """Every mask is as it was before the stored map, as after `git checkout`."""
        return self._whole and set(self._numberings.values()) - {"same"} == {"old"}

    @property
    def _repeats_map(self) -> bool:
        if not (self._given and self._stored):
            return False
        last = self._earlier.last_map
        return self._stored.holds(self._given) or bool(last and StoredMap(last).holds(self._given))

    def _for_later_files(self) -> Values | None:
        stored, holds = self._stored, self._audit.survey.scope.holds
        if not stored or self._all_old or self._is_limited:
            return None
        old, unsure = (
            [path for path, own in self._numberings.items() if own == numbering and holds(path)]
            for numbering in ("old", "unsure")
        )
        if not old and not (self._repeats_map and unsure):
            return None
        if self._given and not self._repeats_map:
            raise RefusedError(
                "some masks lack the renumbering that the others have had. Run a plain fix first"
            )
        records = [self._masks.by_path[path].record for path in old]
        scheme, mapping = stored.for_old_files(records, self._scheme.consent)
        cleaning = CleanOptions(scheme, mapping=mapping, values_asked=True)
        refused = dict.fromkeys(unsure, _UNSURE)
        return Values(
            cleaning, False, mapping, frozenset(old), refused=refused, blocked=bool(unsure)
        )

    @property
    def _is_limited(self) -> bool:
        """--select names the faults to fix, so nothing else is done unless it is asked for."""
        asked = self._given or self._options.to_ids or self._options.encoding
        select = self._settings.select
        return bool(select) and not {"all", "framework-mismatch"} & set(select) and not asked

    def _from_map(self) -> renumbering.Mapping | None:
        given = self._given
        if self._stored and self._all_old and not self._is_limited:
            given = self._stored.mapping if self._repeats_map or not given else given
        elif self._repeats_map:
            return None
        noisy = any(sample.record.tally.noise for sample in self._masks.samples)
        return given and renumbering.from_map(given, self._scheme, noisy)

    def _remember(self, mapping: renumbering.Mapping) -> dict[str, object]:
        """The map from the values that new files will come with, unseen classes included."""
        spell, stored = renumbering.spell_map, self._stored
        step = (self._given or {}) | mapping
        if not stored or (self._all_old and self._given and not self._repeats_map):
            return {"map": spell(step, self._scheme.colour), "last_map": None}
        if self._all_old:
            return {}
        return {"map": spell(stored.then(step), stored.colour), "last_map": spell(step, False)}

    def _classes(self, mapping: renumbering.Mapping | None) -> Values:
        scheme, profile = self._scheme, self._masks.profile
        whole, mapped = self._whole and not self._is_limited, bool(mapping)
        if whole and scheme.kind != "instances" and not mapped and not self._given:
            if self._options.to_ids:
                mapping = renumbering.consecutive(scheme)
            elif profile:
                mapping = renumbering.for_profile(profile, scheme)
        if not mapping or not (scheme.colour or any(old != new for old, new in mapping.items())):
            return Values(self._cleaning, uniform=whole and profile is not None)
        if not mapped:
            renumbering.refuse_unsettled_values(scheme, [s.record for s in self._masks.samples])
        cleaning = replace(self._cleaning, mapping=mapping, values_asked=True)
        return Values(cleaning, profile is not None, mapping, chosen=self._remember(mapping))

    def _binary(self, mapping: renumbering.Mapping | None) -> Values:
        scheme, present = self._scheme, self._usual()
        asked = self._asked_foreground(mapping)
        target = (
            asked or FOREGROUNDS[self._masks.declared.encoding or self._earlier.encoding or "0/1"]
        )
        if not self._whole or self._is_limited:
            return self._binary_part(target)
        if self._given and not asked:  # it has been applied already, or is about another set
            return self.present()
        moves = scheme.colour or target != present
        if moves and not mapping and (kept := self._kept_as_id(asked)):
            return kept
        values = Values(replace(self._cleaning, foreground=target, values_asked=True), uniform=True)
        if moves:
            values.moves = {0: 0, scheme.foreground if scheme.colour else present or 0: target}
        if mapping and not (target in _ENCODING_OF and present in _ENCODING_OF):
            values.chosen = self._remember(mapping)
        elif asked:
            values.chosen = {"encoding": _ENCODING_OF[target]}
        return values

    def _asked_foreground(self, mapping: renumbering.Mapping | None) -> int | None:
        if mapping:
            if mapping[0] != 0 or not 0 < mapping[self._scheme.foreground] < 256:
                raise MasklintError("In a binary set, --map keeps 0 and moves foreground to 1-255.")
            return mapping[self._scheme.foreground]
        if self._options.encoding:
            return FOREGROUNDS[self._options.encoding]
        if self._masks.profile:
            return self._masks.profile.foreground
        return 1 if self._options.to_ids else None

    def _binary_part(self, target: int) -> Values:
        """Some masks of a set are written as the others are."""
        if self._scheme.colour and (kept := self._kept_as_id(None)):
            return kept
        values, expected = self.present(), self._scheme.foreground
        if any(self._foregrounds.get(path) == expected for path in self._outside):
            values.cleaning = replace(values.cleaning, foreground=round(expected))
        present = values.cleaning.foreground
        if present != target and not self._settings.staged and not self._is_limited:
            command = f"masklint fix {quote(self._masks.show(self._masks.layout.folder))}"
            values.notes.append(
                f"{self._masks.name} stays 0/{present}. Only a run on all of it changes that: "
                f"`{command}`"
            )
        return values

    def _kept_as_id(self, asked: int | None) -> Values | None:
        """Return the present values, if the foreground is a class id."""
        masks, scheme, foreground = self._masks, self._scheme, self._scheme.foreground
        if scheme.consent.binary or not self._foregrounds or foreground == 1:
            return None
        reason = other_classes(masks, self._audit, self._run)
        if not asked and self._stored and foreground in self._stored.mapping.values():
            reason = "the set was renumbered to it"
        if not reason and not scheme.colour and is_lone_id(foreground):
            fraction = isinstance(as_whole(foreground), float)
            reason = None if asked and not fraction else "it is no usual value for a foreground"
        if not reason:
            return None
        why = (
            f"{scheme.label(foreground)} may be a class id: {reason}. "
            "If it only means foreground, pass --kind binary"
        )
        values = Values(self._cleaning, notes=[f"{masks.name} keeps its values. {why}."])
        values.blocked = bool(asked)
        if scheme.colour:  # cleaned as a binary mask, it would turn grey
            values.only = frozenset()
        return values
