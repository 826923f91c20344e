"""One run of `eval`: choose the pairs, count on workers, and compare."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from masklint.config.settings import FOREGROUNDS
from masklint.engine.run import Run
from masklint.engine.survey import Survey, scheme_of
from masklint.errors import MasklintError, UnreadableError
from masklint.evaluation.comparison import compare
from masklint.evaluation.counting import Counted, Counter, StoredMask, Task
from masklint.evaluation.originals import find_originals, overall_mapping
from masklint.evaluation.predictions import (
    Scale,
    guess_scale,
    list_predictions,
    match_predictions,
    widen,
)
from masklint.evaluation.readings import losing_readings
from masklint.evaluation.results import Evaluation, SetEvaluation, Skipped
from masklint.fixing.renumbering import consecutive
from masklint.formats.raster import Value
from masklint.measure.mask import Mask
from masklint.model.file_group import FileGroup
from masklint.model.layout import SetLayout
from masklint.model.scheme import Scheme, in_terms_of, is_id_like
from masklint.repair.clean_options import CleanOptions
from masklint.storage.paths import is_within
from masklint.wording import count, some

_SAMPLE = 8  # files for a first guess at the scheme and the scale, which the rest may correct
#: Each prediction, or None, with the masks that it is scored against.
Groups = Sequence[tuple[str | None, list[str]]]


@dataclass(frozen=True)
class EvalOptions:
    predictions: str | None = None
    prediction_threshold: float | None = None
    pooled: bool = False
    backup_dir: str | None = None


class NothingToScoreError(MasklintError):
    pass


class Evaluator:
    def __init__(self, run: Run, survey: Survey, options: EvalOptions) -> None:
        self._run, self._survey, self._options = run, survey, options
        self._show = survey.show
        self._notes: list[str] = []
        self._used: set[str] = set()

    def evaluate(self) -> Evaluation:
        sets, pattern = self._survey.chosen, self._options.predictions
        predictions: list[FileGroup] = []
        if pattern:  # an unnamed folder of predictions looks like one more set of masks
            sets = [layout for layout in sets if not is_within(layout.folder, pattern)] or sets
            predictions = list_predictions(pattern, self._run.storage, sets)
        roots = [layout.root for layout in sets] if self._run.storage.is_local else []
        self._kept = find_originals(roots, self._options.backup_dir)
        results = [result for layout in sets if (result := self._evaluate_set(layout, predictions))]
        if not results:
            raise NothingToScoreError(" ".join(["Nothing could be scored.", *self._notes]))
        return Evaluation(results, self._unused(predictions), list(dict.fromkeys(self._notes)))

    def _unused(self, predictions: Sequence[FileGroup]) -> list[str]:
        paths = (path for group in predictions for path in group.paths)
        return sorted(self._show(path) for path in paths if path not in self._used)

    def _evaluate_set(
        self, layout: SetLayout, predictions: Sequence[FileGroup]
    ) -> SetEvaluation | None:
        in_scope = self._survey.scope.masks(layout)
        groups, skipped = self._pair(layout, in_scope, predictions)
        counter, outcomes = self._count(layout, groups)
        scheme = counter.cleaning.scheme
        if scheme.is_graded:
            self._notes.append(
                f"{layout.name} is {scheme.kind}. Pass --kind binary to threshold and score it."
            )
            return None
        paths, counted = [], []
        for (prediction, masks), outcome in zip(groups, outcomes, strict=True):
            if isinstance(outcome, Skipped):
                skipped[outcome.path] = outcome.reason
            else:
                paths.append((self._show(masks[0]), prediction and self._show(prediction)))
                counted.append(outcome)
        if not counted:
            self._note_nothing_scored(layout, skipped)
            return None

        result = compare(layout.name, scheme, paths, counted, self._options.pooled)
        result.skipped = [Skipped(self._show(path), why) for path, why in sorted(skipped.items())]
        result.masks_without_prediction = self._masks_without_prediction(in_scope, groups)
        if predictions and counter.predicted_classes is None:
            result.prediction_scale = counter.scale.describe()
            self._note_other_encoding(counter.scale, paths, counted)
        if scheme.kind == "binary":
            result.foreground = self._fixed_foreground(layout, scheme, result)
            result.losing_readings = losing_readings(result.foreground)
        return result

    def _pair(
        self, layout: SetLayout, masks: Sequence[str], predictions: Sequence[FileGroup]
    ) -> tuple[Groups, dict[str, str]]:
        """Return what to score, and why each doubtful prediction is skipped."""
        if not predictions:
            return [(None, [path]) for path in masks], {}
        matches = match_predictions(
            replace(layout, groups=_within(layout.groups, set(masks))), predictions
        )
        self._used.update(matches.pairs, matches.doubtful)
        return sorted(matches.pairs.items(), key=lambda pair: pair[1]), matches.doubtful

    def _note_nothing_scored(self, layout: SetLayout, skipped: dict[str, str]) -> None:
        why = "no prediction is named like its masks or images. Check --predictions"
        if skipped:
            path, reason = min(skipped.items())
            why = f"{count(len(skipped), 'file')} skipped, such as {self._show(path)}: {reason}"
        self._notes.append(f"{layout.name}: {why}.")

    def _fixed_foreground(self, layout: SetLayout, scheme: Scheme, result: SetEvaluation) -> int:
        """Return the value that foreground has since the fix, or would have after it."""
        choice = self._survey.choice_of(layout, self._run.measurer).choice
        to_be = FOREGROUNDS[self._run.settings.for_set(layout.name, choice).encoding or "0/1"]
        return int(scheme.foreground) if result.from_originals else to_be

    def _masks_without_prediction(self, masks: Sequence[str], groups: Groups) -> list[str]:
        matched = {path for _, paths in groups for path in paths}
        return [self._show(path) for path in masks if path not in matched]

    def _scheme(self, layout: SetLayout, paths: Sequence[str]) -> Scheme:
        run = self._run
        records = run.measurer.masks(paths)
        readable = [records[path] for path in paths if path in records]
        return scheme_of(layout, readable, self._survey, run.settings, run.measurer)

    def _count(self, layout: SetLayout, groups: Groups) -> tuple[Counter, list[Counted | Skipped]]:
        """Scores with what a sample suggests, and again if the whole set proves that wrong.

        For a binary set it hardly ever does, so each file is decoded once.
        """
        measurer, everything = self._run.measurer, list(layout.pairs)
        predicted = [path for path, _ in groups if path]
        sample = self._read_sample(predicted)
        scale = guess_scale(sample, self._options.prediction_threshold)
        scheme = self._scheme(layout, everything[:: len(everything) // _SAMPLE + 1])
        if scheme.kind != "binary" or not predicted:
            scheme = self._scheme(layout, everything)
        while True:
            counter = Counter(
                measurer.jobs, CleanOptions(scheme, self._run.settings.threshold), scale
            )
            if scheme.is_graded:
                return counter, []
            if scheme.kind == "instances":  # ids are arbitrary, so only object or background counts
                counter = replace(counter, scale=Scale(1))
            elif scheme.kind != "binary":
                counter = replace(
                    counter, predicted_classes=self._predicted_classes(layout, scheme, sample)
                )
            outcomes = self._score(counter, groups)
            guessed = scheme, scale
            scheme = self._scheme(layout, everything)
            if scheme.kind == "binary":
                scale = _widened(scale, outcomes)
            if (scheme, scale) == guessed:
                return counter, outcomes

    def _read_sample(self, paths: Sequence[str]) -> list[Mask]:
        sample = []
        for path in paths[:: len(paths) // _SAMPLE + 1]:
            with suppress(OSError, UnreadableError):  # it is named when its turn comes
                sample.append(self._run.measurer.jobs.read_mask(path))
        return sample

    def _score(self, counter: Counter, groups: Groups) -> list[Counted | Skipped]:
        measurer = self._run.measurer
        known = measurer.masks([])
        tasks = [
            Task(tuple(StoredMask(p, known.get(p), self._kept.get(p)) for p in masks), prediction)
            for prediction, masks in groups
        ]
        outcomes = []
        for outcome in self._run.workers.map(counter, tasks, "Scoring"):
            measurer.adopt(outcome.records)
            outcomes.append(outcome.result)
        return outcomes

    def _predicted_classes(
        self, layout: SetLayout, scheme: Scheme, sample: Sequence[Mask]
    ) -> dict[Value, int]:
        """The class, by position, that each predicted value means."""
        positions = {value: position for position, value in enumerate(scheme.values)}
        seen = {
            value
            for mask in sample
            for value in in_terms_of(
                mask.tally.values, mask.record(), scheme.colour and mask.layout == "equal"
            )
        }
        if seen <= scheme.legal:
            return positions
        for meaning in self._other_numberings(layout, scheme):
            if seen <= set(meaning):
                pairs = some(
                    [f"{value} as {scheme.code(means)}" for value, means in meaning.items()]
                )
                self._notes.append(
                    f"The predictions were read in other numbers than the masks: {pairs}."
                )
                return {
                    value: positions[means]
                    for value, means in meaning.items()
                    if means in positions
                }
        self._notes.append(
            f"The predictions hold {scheme.examples(sorted(seen - scheme.legal))}, "
            f"which no mask of {layout.name} has, so those pixels count as wrong. "
            "If they are classes, list them in --classes."
        )
        return positions

    def _other_numberings(self, layout: SetLayout, scheme: Scheme) -> list[dict[Value, Any]]:
        """Return what a model may have been trained on: the values before a fix, or 0, 1, 2."""
        kept = (self._kept[path].renumberings for path in layout.pairs if path in self._kept)
        meanings: list[dict[Value, Any]] = [dict(overall_mapping(next(filter(None, kept), ())))]
        if scheme.colour or not is_id_like(scheme.values):
            meanings.append({new: old for old, new in consecutive(scheme).items()})
        return meanings

    def _note_other_encoding(
        self, scale: Scale, paths: Sequence[tuple[str, str | None]], counted: Sequence[Counted]
    ) -> None:
        faint = [path for (_, path), one in zip(paths, counted, strict=True) if one.extent[1] == 1]
        if faint and scale.cut >= 1:
            self._notes.append(
                f"{count(len(faint), 'prediction')}, such as {faint[0]}, hold only 0 and 1 and so "
                "count as empty. Give the folder one encoding."
            )


def _widened(scale: Scale, outcomes: Sequence[Counted | Skipped]) -> Scale:
    extents = [outcome.extent for outcome in outcomes if isinstance(outcome, Counted)]
    if not extents:
        return scale
    lows, highs, _ = zip(*extents, strict=True)
    return widen(scale, min(lows), max(highs))


def _within(members: Sequence[FileGroup], paths: set[str]) -> list[FileGroup]:
    """Each group, with only those of its files."""
    narrowed = []
    for group in members:
        kept = [index for index, path in enumerate(group.paths) if path in paths]
        names, stems = ([column[index] for index in kept] for column in (group.names, group.stems))
        narrowed += [structs.replace(group, names=names, stems=stems)] if kept else []
    return narrowed
