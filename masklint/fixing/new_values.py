"""Choosing the values that a set's masks are to have: an encoding, new ids, or the present ones."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from msgspec.structs import replace

from masklint.config.classes import ValueMap, parse_map
from masklint.config.settings import ENCODING_OF, FOREGROUNDS, Choice
from masklint.engine.run import Audit, Run
from masklint.errors import MasklintError, RefusedError
from masklint.fixing import renumbering
from masklint.fixing.class_ids import other_classes
from masklint.fixing.files import digest_of
from masklint.fixing.loader_needs import LoaderNeeds
from masklint.fixing.plan import FixOptions, Values
from masklint.fixing.store import Store
from masklint.model.scheme import is_lone_id, own_foreground, unknown_regions
from masklint.repair.clean_options import CleanOptions
from masklint.rules import MaskSet
from masklint.schemes.stored_map import Numbering, StoredMap
from masklint.storage.paths import name_of
from masklint.wording import count, quote

_UNSURE = (
    "its values are the same before and after the set's map, so it may or may not have been "
    "renumbered. If it has not, renumber a copy in a folder of its own"
)


class ValueChooser:
    def __init__(
        self,
        masks: MaskSet,
        earlier: Choice,
        audit: Audit,
        run: Run,
        options: FixOptions,
        loader: LoaderNeeds,
    ) -> None:
        self._masks, self._earlier, self._audit, self._run = masks, earlier, audit, run
        self._options, self._settings, self._loader = options, audit.settings, loader
        self._given = parse_map(options.map) if options.map else None
        scheme = renumbering.scheme_for_map(masks.scheme, self._given)
        self._scheme = replace(scheme, alpha_held=scheme.alpha_held or earlier.alpha_held)
        self._cleaning = CleanOptions(self._scheme, self._settings.threshold)
        self._outside = [p for p in masks.layout.pairs if not audit.survey.scope.holds(p)]
        #: No mask is left out, so the set's values may change. A new tree holds only what is named.
        self._whole = not self._settings.staged and (not self._outside or bool(options.output))
        self._stored = StoredMap(earlier.map) if earlier.map else None

    def wanted(self) -> Values:
        """Raises RefusedError if the values cannot change as asked."""
        if later := self._for_later_files():
            return later
        if (self._given or self._options.to_ids) and not self._whole:
            raise MasklintError(
                f"--map and --to-ids renumber a whole set. Name all of {self._masks.name}."
            )
        if self._scheme.is_graded or self._scheme.layered:
            return Values(self._cleaning)
        mapping = self._from_map()
        values = self._binary(mapping) if self._scheme.kind == "binary" else self._classes(mapping)
        if self._given and not mapping:
            described = f"{self._masks.name} ({self._scheme.describe()})"
            values.notes.append(f"--map changes nothing in {described}.")
        if (unsure := self._with_numbering("unsure")) and self._journalled:
            values.notes.append(
                f"{count(len(unsure), 'mask')} in {self._masks.name}, such as {name_of(unsure[0])},"
                " came or changed after it was renumbered, and may still have the old values."
            )
        return values

    def present(self, refused: Collection[str] = ()) -> Values:
        """Keep the set's values, and clean only the masks that have findings."""
        if self._scheme.kind != "binary":
            return Values(self._cleaning)
        # Cleaned as binary masks, the others of a set in colour would turn grey beside the refused.
        only = frozenset[str]() if self._scheme.colour and refused else None
        return Values(replace(self._cleaning, foreground=self._usual(refused)), only=only)

    @cached_property
    def _foregrounds(self) -> dict[str, int | None]:
        """By mask, if it has one. None stands for a fraction, which no encoding keeps."""
        found: dict[str, int | None] = {}
        for sample in self._masks.samples:
            record = sample.record
            if record.tally.high > 0 and record.header.bits > 1:
                colour = record.layout == "colour"
                own = 255 if colour else own_foreground(record, self._scheme)
                found[sample.path] = own if isinstance(own, int) else None
        return found

    def _usual(self, refused: Collection[str] = ()) -> int | None:
        votes = Counter(own for path, own in self._foregrounds.items() if path not in refused)
        expected = 255 if self._scheme.colour else round(self._scheme.foreground)
        return max(votes, key=lambda own: (votes[own], own == expected), default=expected)

    @cached_property
    def _numberings(self) -> dict[str, Numbering]:
        if not self._stored:
            return {}
        by_path = {s.path: self._stored.numbering(s.record) for s in self._masks.samples}
        for path in [path for path, numbering in by_path.items() if numbering == "unsure"]:
            by_path[path] = self._journalled.get(digest_of(path) or "", "unsure")
        return by_path

    @cached_property
    def _journalled(self) -> dict[str, Numbering]:
        """By digest: the files that the first renumbering read, and all written since the last."""
        layout = self._masks.layout
        stores = Store.above(layout.root, self._options.backup_dir)
        runs = sorted((run for s in stores for run in s.runs()), key=lambda run: run.journal.time)
        steps = [index for index, run in enumerate(runs) if run.renumbered(layout.folder)]
        known: dict[str, Numbering] = {}
        if steps:
            known |= {entry.before: "old" for entry in runs[steps[0]].journal.entries}
            known |= {e.after: "new" for run in runs[steps[-1] :] for e in run.journal.entries}
        return known

    def _with_numbering(self, numbering: Numbering) -> list[str]:
        holds = self._audit.survey.scope.holds
        return [path for path, own in self._numberings.items() if own == numbering and holds(path)]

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
        stored, given = self._stored, self._given
        if not stored or self._all_old or self._is_limited:
            return None
        old, unsure = self._with_numbering("old"), self._with_numbering("unsure")
        if not old and not (self._repeats_map and unsure):
            return None
        chosen: dict[str, object] = {}
        if given and stored.is_extended_by(given):
            chosen["map"] = text = renumbering.spell_map(stored.mapping | given, stored.colour)
            stored = StoredMap(text)
        elif given and not self._repeats_map:
            raise RefusedError(
                "some masks lack the renumbering that the others have had. Run a plain fix first"
            )
        scheme, refused = stored.old_scheme(self._scheme.consent), dict.fromkeys(unsure, _UNSURE)
        for path in old:
            if unlisted := unknown_regions(self._masks.by_path[path].record, scheme):
                refused[path] = (
                    f"it has the set's old values, and {scheme.label(unlisted[0])} besides. "
                    f"Give that an id too: --map {quote(self._earlier.map or '')},..."
                )
        cleaning = CleanOptions(scheme, mapping=stored.mapping, values_asked=True)
        return Values(
            cleaning, False, stored.mapping, frozenset(old), chosen, [], refused, bool(unsure)
        )

    @property
    def _is_limited(self) -> bool:
        """--select names the faults to fix, so nothing else is done unless it is asked for."""
        asked = self._given or self._options.to_ids or self._options.encoding
        select = self._settings.select
        return bool(select) and not {"all", "framework-mismatch"} & set(select) and not asked

    def _from_map(self) -> ValueMap | None:
        given = self._given
        if self._stored and self._all_old and not self._is_limited:
            given = self._stored.mapping if self._repeats_map or not given else given
        elif self._repeats_map:
            return None
        noisy = any(sample.record.tally.noise for sample in self._masks.samples)
        return given and renumbering.from_map(given, self._scheme, noisy)

    def _remember(self, mapping: ValueMap) -> dict[str, object]:
        """The map from the values that new files will come with, unseen classes included."""
        spell, stored = renumbering.spell_map, self._stored
        step = (self._given or {}) | mapping
        if not stored or (self._all_old and self._given and not self._repeats_map):
            return {"map": spell(step, self._scheme.colour), "last_map": None}
        if self._all_old:
            return {}
        return {"map": spell(stored.then(step), stored.colour), "last_map": spell(step, False)}

    def _classes(self, mapping: ValueMap | None) -> Values:
        scheme, profile = self._scheme, self._masks.profile
        whole, mapped = self._whole and not self._is_limited, bool(mapping)
        if whole and scheme.kind != "instances" and not mapped and not self._given:
            if scheme.is_mapped_binary:
                foreground = self._asked_foreground(None)
                foreground = foreground or (255 if self._white_needed() else self._usual_target)
                mapping = {value: rank * foreground for value, rank in scheme.table_ids.items()}
            elif self._options.to_ids:
                mapping = renumbering.consecutive(scheme)
            elif profile:
                mapping = renumbering.for_profile(profile, scheme)
        if not mapping or not (scheme.colour or any(old != new for old, new in mapping.items())):
            return Values(self._cleaning, uniform=whole and profile is not None)
        if not mapped:
            renumbering.refuse_unsettled_values(scheme, [s.record for s in self._masks.samples])
        cleaning = replace(self._cleaning, mapping=mapping, values_asked=True)
        return Values(cleaning, profile is not None, mapping, chosen=self._remember(mapping))

    def _binary(self, mapping: ValueMap | None) -> Values:
        scheme, present = self._scheme, self._usual()
        asked = self._asked_foreground(mapping)
        target = asked or self._usual_target
        chosen = asked or self._masks.declared.encoding or self._earlier.encoding
        if not chosen and (code := self._loader.channels(self._masks)):
            return Values(self._cleaning, only=frozenset(), kept_for=code)
        if not self._whole or self._is_limited:
            return self._binary_part(target)
        if self._given and not asked:  # it has been applied already, or is about another set
            return self.present()
        kept_for = None if asked else self._white_needed()
        if kept_for and scheme.colour:
            return Values(self._cleaning, only=frozenset(), kept_for=kept_for)
        if kept_for:  # 1-bit and palette masks load as white, whatever they store
            target = 255 if present in (None, 1) else present or 255
        moves = scheme.colour or target != present
        if moves and not mapping and (kept := self._kept_as_id(asked)):
            return kept
        values = Values(replace(self._cleaning, foreground=target, values_asked=True), uniform=True)
        values.kept_for = kept_for
        if moves:
            values.moves = {0: 0, scheme.foreground if scheme.colour else present or 0: target}
        if mapping and not (target in ENCODING_OF and present in ENCODING_OF):
            values.chosen = self._remember(mapping)
        elif asked:
            values.chosen = {"encoding": ENCODING_OF[target]}
        return values

    @property
    def _usual_target(self) -> int:
        return FOREGROUNDS[self._masks.declared.encoding or self._earlier.encoding or "0/1"]

    def _white_needed(self) -> str | None:
        """Return the loading code that 0/1 would break, unless an encoding has been chosen."""
        masks = self._masks
        if masks.declared.encoding or self._earlier.encoding or not masks.samples:
            return None
        return None if masks.looks_black else self._loader.white(masks)

    def _asked_foreground(self, mapping: ValueMap | None) -> int | None:
        if mapping:
            if mapping[0] != 0 or not 0 < mapping[self._scheme.foreground] < 256:
                raise MasklintError("In a binary set, --map moves foreground to 1-255.")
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
        unusual = present != target and not self._settings.staged and not self._is_limited
        if unusual and not self._white_needed():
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
            fraction = isinstance(foreground, float)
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
