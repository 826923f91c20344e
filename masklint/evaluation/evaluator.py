"""One run of `eval`: choose the pairs, count on workers, and compare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from masklint.engine.run import Run
from masklint.engine.survey import Survey
from masklint.errors import MasklintError
from masklint.evaluation.comparison import Pair, compare
from masklint.evaluation.counting import Counted
from masklint.evaluation.encoding_notes import encoding_notes
from masklint.evaluation.encodings import is_scored_by_class
from masklint.evaluation.fixed_files import FixPreview
from masklint.evaluation.folder_values import CannotTellError
from masklint.evaluation.originals import find_originals
from masklint.evaluation.predictions import list_predictions, match_predictions
from masklint.evaluation.readings import losing_readings
from masklint.evaluation.results import Evaluation, SetEvaluation, Skipped
from masklint.evaluation.set_counting import CountedSet, Groups, SetCounter
from masklint.model.file_group import FileGroup
from masklint.model.layout import SetLayout
from masklint.storage.paths import is_within
from masklint.wording import count


@dataclass(frozen=True)
class EvalOptions:
    predictions: str | None = None
    prediction_threshold: float | None = None
    pooled: bool = False
    backup_dir: str | None = None


class NothingToScoreError(MasklintError):
    pass


#: No model that has learnt anything gets fewer pixels right.
_INVERTED_ACCURACY = 0.2


class _Work(NamedTuple):
    """What has been counted of one set."""

    groups: Groups
    counted: CountedSet
    #: Why each of these files is not scored.
    skipped: dict[str, str]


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
        work = {layout: own for layout in sets if (own := self._count(layout, predictions))}
        # The values that `fix` gives to one set depend on those of its sisters.
        schemes = {layout: own.counted.scheme for layout, own in work.items()}
        preview = FixPreview(self._run, self._survey, schemes, self._options.backup_dir)
        results = [self._compare(layout, own, preview) for layout, own in work.items()]
        if not results:
            raise NothingToScoreError(" ".join(["Nothing could be scored.", *self._notes]))
        return Evaluation(results, self._unused(predictions), list(dict.fromkeys(self._notes)))

    def _unused(self, predictions: Sequence[FileGroup]) -> list[str]:
        paths = (path for group in predictions for path in group.paths)
        return sorted(self._show(path) for path in paths if path not in self._used)

    def _count(self, layout: SetLayout, predictions: Sequence[FileGroup]) -> _Work | None:
        """Return None, and note why, if the set gets no figure."""
        groups, skipped = self._pair(layout, self._survey.scope.masks(layout), predictions)
        threshold = self._options.prediction_threshold
        counter = SetCounter(self._run, self._survey, layout, self._kept, threshold)
        try:
            counted = counter.count(groups)
        except CannotTellError as doubt:
            self._notes.append(f"{layout.name} cannot be scored: {doubt}.")
            return None
        results = [outcome.result for outcome in counted.outcomes]
        skipped |= {one.path: one.reason for one in results if isinstance(one, Skipped)}
        if not any(isinstance(one, Counted) for one in results):
            self._note_nothing_scored(layout, skipped)
            return None
        return _Work(groups, counted, skipped)

    def _compare(self, layout: SetLayout, work: _Work, preview: FixPreview) -> SetEvaluation:
        (scheme, encoding, outcomes), show = work.counted, self._show
        refused = [path for path in work.skipped if path in layout.pairs]
        fixed = None if is_scored_by_class(scheme) else preview.of(layout, refused)
        pairs, contents = [], {}
        for (prediction, masks), (counted, _, held) in zip(work.groups, outcomes, strict=True):
            if isinstance(counted, Counted):
                stays = fixed is not None and all(path in fixed.untouched for path in masks)
                untouched = stays and (not counted.from_original or scheme.kind == "instances")
                shown = prediction and show(prediction)
                pairs.append(Pair(show(masks[0]), shown, counted, untouched))
                if shown and held:
                    contents[shown] = held
        classes = encoding.classes(scheme) if encoding else scheme.values
        soft = scheme.kind != "instances" and any(held.soft for held in contents.values())
        result = compare(
            layout.name, scheme, classes, pairs, fixed, pooled=self._options.pooled, soft=soft
        )
        result.skipped = [Skipped(show(path), why) for path, why in sorted(work.skipped.items())]
        result.masks_without_prediction = self._masks_without_prediction(layout, work.groups)
        if encoding:
            result.prediction_scale = encoding.reading.describe()
            self._notes += encoding_notes(encoding, scheme, contents, result)
        if fixed and encoding and (result.after["accuracy"] or 0) < _INVERTED_ACCURACY:
            self._notes.append(
                f"Most pixels of {layout.name} are predicted wrongly. The predictions may be "
                "inverted, or have the foreground's plane first."
            )
        if fixed and scheme.kind != "instances" and fixed.background == 0:
            result.foreground = int(fixed.foreground)
            result.losing_readings = losing_readings(fixed.foreground)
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

    def _masks_without_prediction(self, layout: SetLayout, groups: Groups) -> list[str]:
        matched = {path for _, paths in groups for path in paths}
        in_scope = self._survey.scope.masks(layout)
        return [self._show(path) for path in in_scope if path not in matched]


def _within(members: Sequence[FileGroup], paths: set[str]) -> list[FileGroup]:
    """Each group, with only those of its files."""
    narrowed = []
    for group in members:
        kept = [index for index, path in enumerate(group.paths) if path in paths]
        names, stems = ([column[index] for index in kept] for column in (group.names, group.stems))
        narrowed += [structs.replace(group, names=names, stems=stems)] if kept else []
    return narrowed
