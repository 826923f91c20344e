"""One run of `eval`: choose the pairs, count on workers, and compare."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from masklint.config.paths import is_within
from masklint.config.settings import FOREGROUNDS
from masklint.dataset.series import Series
from masklint.engine.run import Run
from masklint.engine.survey import Survey
from masklint.errors import MasklintError, UnreadableError
from masklint.evaluation.comparison import compare
from masklint.evaluation.counting import Counted, Counter, StoredMask, Task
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
from masklint.fixing.undoing import earliest_originals
from masklint.imaging.cleaning import Recipe, refusal
from masklint.imaging.mask import Mask
from masklint.imaging.raster import Value
from masklint.imaging.scheme import Scheme, is_id_like
from masklint.rules import MaskSet
from masklint.wording import count

_SAMPLE = 8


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
        sets, pattern = self._survey.sets, self._options.predictions
        predictions: list[Series] = []
        if pattern:  # an unnamed folder of predictions looks like one more set of masks
            sets = [masks for masks in sets if not is_within(masks.layout.folder, pattern)] or sets
            predictions = list_predictions(pattern, self._run.storage, [m.layout for m in sets])
        roots = [masks.layout.root for masks in sets] if self._run.storage.is_local else []
        self._kept = earliest_originals(roots, self._options.backup_dir)
        results = [found for masks in sets if (found := self._evaluate_set(masks, predictions))]
        if not results:
            raise NothingToScoreError(" ".join(["Nothing could be scored.", *self._notes]))
        unpaired = [
            path for series in predictions for path in series.paths if path not in self._used
        ]
        return Evaluation(results, sorted(map(self._show, unpaired)), self._notes)

    def _evaluate_set(self, masks: MaskSet, predictions: Sequence[Series]) -> SetEvaluation | None:
        scheme = masks.scheme
        if scheme.kind == "soft":
            self._notes.append(
                f"{masks.name} is soft. Pass --kind binary to threshold and score it."
            )
            return None
        recipe = Recipe(scheme, self._run.settings.threshold)
        tasks, skipped, unpredicted = self._choose(masks, recipe, predictions)
        counter, outcomes = self._count(tasks, recipe)
        paths, counted = [], []
        for task, outcome in zip(tasks, outcomes, strict=True):
            if isinstance(outcome, str):
                skipped[task.prediction or task.masks[0].path] = outcome
            else:
                paths.append(
                    (
                        self._show(task.masks[0].path),
                        task.prediction and self._show(task.prediction),
                    )
                )
                counted.append(outcome)
        if not counted:
            why = "no prediction is named like its masks or images. Check --predictions"
            if skipped:
                path, reason = min(skipped.items())
                why = f"{count(len(skipped), 'file')} skipped, such as {self._show(path)}: {reason}"
            self._notes.append(f"{masks.name}: {why}.")
            return None

        result = compare(masks.name, scheme, paths, counted, self._options.pooled)
        result.skipped = [Skipped(self._show(path), why) for path, why in sorted(skipped.items())]
        result.masks_without_prediction = [self._show(path) for path in unpredicted]
        if predictions and counter.predicted_classes is None:
            result.prediction_scale = counter.scale.describe()
            self._note_other_encoding(counter.scale, paths, counted)
        if scheme.kind == "binary":
            configured = self._run.settings.for_set(masks.name).encoding
            to_be = FOREGROUNDS[configured or "0/1"]
            result.foreground = int(scheme.foreground) if result.from_originals else to_be
            result.losing_readings = losing_readings(result.foreground)
        return result

    def _choose(
        self, masks: MaskSet, recipe: Recipe, predictions: Sequence[Series]
    ) -> tuple[list[Task], dict[str, str], list[str]]:
        """The tasks, the files that are skipped and why, and the masks with no prediction."""
        in_scope = self._survey.scope.masks(masks.layout)
        groups: list[tuple[str | None, list[str]]] = [(None, [path]) for path in in_scope]
        skipped: dict[str, str] = {}
        if predictions:
            layout = replace(masks.layout, series=_within(masks.layout.series, set(in_scope)))
            matches = match_predictions(layout, predictions)
            groups, skipped = list(matches.pairs.items()), matches.doubtful
            self._used.update(matches.pairs, matches.doubtful)
        tasks = []
        for prediction, paths in groups:
            for path in paths:
                sample = masks.by_path.get(path)
                if reason := refusal(sample.record, recipe) if sample else masks.unreadable[path]:
                    skipped[path] = reason
            if not any(path in skipped for path in paths):
                stored = (StoredMask(p, masks.by_path[p].record, self._kept.get(p)) for p in paths)
                tasks.append(Task(tuple(stored), prediction))
        matched = {path for _, paths in groups for path in paths}
        tasks.sort(key=lambda task: task.masks[0].path)
        return tasks, skipped, [path for path in in_scope if path not in matched]

    def _count(self, tasks: list[Task], recipe: Recipe) -> tuple[Counter, list[Counted | str]]:
        jobs, scheme = self._run.measurer.jobs, recipe.scheme
        sample: list[Mask] = []
        for task in tasks[:: len(tasks) // _SAMPLE + 1]:
            with suppress(OSError, UnreadableError):  # it is named when its turn comes
                sample += [jobs.read_mask(task.prediction)] if task.prediction else []
        counter = Counter(jobs, recipe, guess_scale(sample, self._options.prediction_threshold))
        if scheme.kind in ("classes", "colours"):
            counter = replace(counter, predicted_classes=self._predicted_classes(scheme, sample))
        elif scheme.kind == "instances":  # ids are arbitrary, so only object or background counts
            counter = replace(counter, scale=Scale(1))
        while True:
            outcomes = list(self._run.workers.map(counter, tasks, "Scoring"))
            extents = [outcome.extent for outcome in outcomes if isinstance(outcome, Counted)]
            if scheme.kind != "binary" or not extents:
                return counter, outcomes
            scale = widen(counter.scale, min(e[0] for e in extents), max(e[1] for e in extents))
            if scale == counter.scale:
                return counter, outcomes
            counter = replace(counter, scale=scale)

    def _predicted_classes(self, scheme: Scheme, sample: Sequence[Mask]) -> dict[Value, int]:
        own = {value: position for position, value in enumerate(scheme.values)}
        seen = {value for mask in sample for value in mask.tally.values}
        ids = consecutive(scheme)
        if (
            seen <= scheme.legal
            or not seen <= set(ids.values())
            or (is_id_like(scheme.values) and not scheme.colour)
        ):
            return own
        order = ", ".join(f"{ids[value]} as {scheme.code(value)}" for value in scheme.values[:6])
        self._notes.append(f"The predictions hold ids, which were read in order: {order}.")
        return {ids[value]: position for value, position in own.items()}

    def _note_other_encoding(
        self, scale: Scale, paths: Sequence[tuple[str, str | None]], counted: Sequence[Counted]
    ) -> None:
        faint = [path for (_, path), one in zip(paths, counted, strict=True) if one.extent[1] == 1]
        if faint and scale.cut >= 1:
            self._notes.append(
                f"{count(len(faint), 'prediction')}, such as {faint[0]}, hold only 0 and 1 and so "
                "count as empty. Give the folder one encoding."
            )


def _within(members: Sequence[Series], paths: set[str]) -> list[Series]:
    """Each series, with only those of its files."""
    found = []
    for series in members:
        kept = [index for index, path in enumerate(series.paths) if path in paths]
        names, stems = (
            [column[index] for index in kept] for column in (series.names, series.stems)
        )
        found += [replace(series, names=names, stems=stems)] if kept else []
    return found
