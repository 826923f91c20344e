"""Counting one set on the workers, with a scheme and an encoding that all of its files bear out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from masklint.engine.run import Run
from masklint.engine.survey import Survey, scheme_of
from masklint.errors import RefusedError, UnreadableError
from masklint.evaluation.contradictions import refuse_inverted_colours, refuse_swapped_classes
from masklint.evaluation.counting import Counted, Counter, Outcome, StoredMask, Task
from masklint.evaluation.encodings import Encoding, decide_encoding
from masklint.evaluation.folder_values import CannotTellError
from masklint.evaluation.known_classes import KnownClasses, may_be_stretched
from masklint.evaluation.numberings import Numbering
from masklint.evaluation.originals import Original, overall_mapping
from masklint.evaluation.prediction_files import Contents, summarise
from masklint.measure.mask import Record
from masklint.measure.runs import joint_runs
from masklint.model.layout import SetLayout
from masklint.model.scheme import Scheme
from masklint.repair.clean_options import CleanOptions
from masklint.sampling import spread

#: Files for a first guess. If they are all blank, the larger number is tried.
_SAMPLES = (8, 64)
#: Each prediction, or None, with the masks that it is scored against.
Groups = Sequence[tuple[str | None, list[str]]]


class CountedSet(NamedTuple):
    scheme: Scheme
    #: None if there is no usable prediction.
    encoding: Encoding | None
    #: One per group.
    outcomes: list[Outcome]


class SetCounter:
    def __init__(
        self,
        run: Run,
        survey: Survey,
        layout: SetLayout,
        kept: Mapping[str, Original],
        threshold: float | None,
    ) -> None:
        self._run, self._survey, self._layout = run, survey, layout
        self._kept, self._threshold = kept, threshold

    def count(self, groups: Groups) -> CountedSet:
        """Raises CannotTellError.

        The files are counted as a sample suggests, and again only if all together say otherwise.
        """
        everything, predicted = list(self._layout.pairs), any(path for path, _ in groups)
        scheme = self._scheme(spread(everything, _SAMPLES[0]))
        if scheme.kind != "binary" or scheme.layered or not predicted:
            scheme = self._scheme(everything)
        encoding = None
        while True:
            self._refuse_unscorable(scheme, predicted)
            if predicted and encoding is None:
                encoding = self._first_guess(groups, scheme)
            outcomes = self._count(groups, scheme, encoding)
            if scheme == (settled := self._scheme(everything)):
                break
            scheme, encoding = settled, None
        if not (contents := [outcome.contents for outcome in outcomes if outcome.contents]):
            return CountedSet(scheme, None, outcomes)
        decided = decide_encoding(contents, self._known_classes(scheme), self._threshold)
        if decided != encoding:
            outcomes = self._count(groups, scheme, decided)
        counted = [one.result for one in outcomes if isinstance(one.result, Counted)]
        if isinstance(decided.reading, Numbering):
            refuse_swapped_classes(decided.reading, decided.classes(scheme), scheme, counted)
        elif self._threshold is None and all(file.colours or file.rgb for file in contents):
            refuse_inverted_colours(decided.reading, counted)
        return CountedSet(scheme, decided, outcomes)

    def _records(self, paths: Sequence[str]) -> list[Record]:
        records = self._run.measurer.masks(paths)
        return [records[path] for path in paths if path in records]

    def _scheme(self, paths: Sequence[str]) -> Scheme:
        run = self._run
        return scheme_of(
            self._layout, self._records(paths), self._survey, run.settings, run.measurer
        )

    def _refuse_unscorable(self, scheme: Scheme, predicted: bool) -> None:
        if scheme.kind == "soft":
            raise CannotTellError("its masks are soft. Pass --kind binary to threshold them")
        if scheme.kind == "continuous":
            raise CannotTellError(
                "it holds continuous values, as scans and depth maps do, and no labels. "
                "If they are soft masks, pass --kind binary"
            )
        if scheme.layered:
            raise CannotTellError("its masks have several planes. Save one label per pixel")
        if predicted and (conflict := scheme.stretch_conflict or self._stretched_colours(scheme)):
            raise CannotTellError(
                f"one value of its masks may mean several classes: {conflict}. "
                "If each value is one class, list them in --classes"
            )

    def _stretched_colours(self, scheme: Scheme) -> str:
        if not scheme.colour_map:
            return ""
        known = self._known_classes(scheme)
        stretched = may_be_stretched(known.per_file, known.ends, len(scheme.values))
        return f"each reaches both ends of the {scheme.colour_map} colour map" if stretched else ""

    def _known_classes(self, scheme: Scheme) -> KnownClasses:
        """From the masks that have been measured so far."""
        records, pairs = self._run.measurer.masks([]), self._layout.pairs
        kept = (self._kept[path].renumberings for path in pairs if path in self._kept)
        earlier = overall_mapping(next(filter(None, kept), ()))
        return KnownClasses(scheme, [records[path] for path in pairs if path in records], earlier)

    def _first_guess(self, groups: Groups, scheme: Scheme) -> Encoding | None:
        for size in _SAMPLES:
            sample = self._sample(spread(groups, size), scheme)
            if any(file.low != file.high for file in sample):
                break
        with suppress(CannotTellError):  # the other files may settle it
            if sample:
                return decide_encoding(sample, self._known_classes(scheme), self._threshold)
        return None

    def _sample(self, groups: Groups, scheme: Scheme) -> list[Contents]:
        counter, sample = self._counter(scheme, None), []
        records = self._run.measurer.masks([masks[0] for _, masks in groups])
        for path, masks in groups:
            with suppress(OSError, MemoryError, UnreadableError, RefusedError):  # named later
                if path and masks[0] in records:
                    prediction = counter.read_prediction(path, records[masks[0]].header.shape)
                    (values,), lengths = joint_runs(prediction.plane)
                    sample.append(summarise(prediction, values, lengths))
        return sample

    def _counter(self, scheme: Scheme, encoding: Encoding | None) -> Counter:
        cleaning = CleanOptions(scheme, self._run.settings.threshold)
        return Counter(self._run.measurer.jobs, cleaning, encoding)

    def _count(self, groups: Groups, scheme: Scheme, encoding: Encoding | None) -> list[Outcome]:
        measurer = self._run.measurer
        known = measurer.masks([])
        tasks = [
            Task(tuple(StoredMask(p, known.get(p), self._kept.get(p)) for p in masks), prediction)
            for prediction, masks in groups
        ]
        outcomes = list(self._run.workers.map(self._counter(scheme, encoding), tasks, "Scoring"))
        for outcome in outcomes:
            measurer.adopt(outcome.records)
        return outcomes
