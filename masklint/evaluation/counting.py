"""What a worker does for one image: every count that the scores need, from one joint histogram."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from masklint.engine.jobs import Jobs, explain_failure
from masklint.errors import RefusedError, UnreadableError
from masklint.evaluation.encodings import Encoding, is_scored_by_class
from masklint.evaluation.folder_values import in_view
from masklint.evaluation.metrics import auc
from masklint.evaluation.numberings import Numbering
from masklint.evaluation.originals import Original, overall_mapping
from masklint.evaluation.prediction_files import Contents, Prediction, as_prediction, summarise
from masklint.evaluation.readings import READINGS, as_loaded, reading_bits
from masklint.evaluation.results import Skipped
from masklint.evaluation.scales import Scale, two_classes_of
from masklint.fixing.files import digest
from masklint.fixing.store import read_original
from masklint.formats.raster import Array, Value
from masklint.formats.reading import read_raster
from masklint.measure.mask import Mask, Record
from masklint.measure.neighbours import resize_nearest
from masklint.measure.runs import joint_runs
from masklint.model.scheme import stray_pixels
from masklint.repair.clean_options import CleanOptions
from masklint.repair.cleaning import as_spelt_in
from masklint.repair.obstacles import obstacle
from masklint.repair.repairing import repair

_NO_CLASS = -(2**40)
_ROWS = len(READINGS) + 1
#: (2, rows, codes): whether a run with each code is foreground in each row, and whether it is not.
_IN_ROW = (np.arange(2**_ROWS) >> np.arange(_ROWS)[:, None] & 1) == np.array([1, 0])[:, None, None]


class StoredMask(NamedTuple):
    path: str
    #: None if it has not been measured yet.
    record: Record | None
    kept: Original | None = None


class Task(NamedTuple):
    #: Several masks of one image are merged.
    masks: tuple[StoredMask, ...]
    prediction: str | None


class Counted(NamedTuple):
    #: (rows, classes, 4) counts. The rows are the readings, then the fixed mask.
    counts: Array
    #: One per row, NaN where it is undefined. None if it follows from the counts.
    auc: Array | None = None
    #: Where a numbering is a guess: true classes, predicted classes, and their common pixels.
    confusion: tuple[Array, Array, Array] | None = None
    from_original: bool = False


class Outcome(NamedTuple):
    #: None if the predictions' encoding is not known yet.
    result: Counted | Skipped | None
    #: Of the masks that had none yet.
    records: dict[str, Record]
    contents: Contents | None = None


@dataclass(frozen=True)
class Counter:
    jobs: Jobs
    cleaning: CleanOptions
    encoding: Encoding | None

    def __call__(self, task: Task) -> Outcome:
        records: dict[str, Record] = {}
        path = task.masks[0].path
        try:
            if tallied := self._from_tally(task):
                return Outcome(tallied, records)
            planes = []
            for stored in task.masks:
                path = stored.path
                planes.append(self._before_and_after(stored, records))
            before, after, kept = planes[0]
            for other_before, other_after, _ in planes[1:]:
                if other_after.shape != after.shape:
                    raise RefusedError("the masks of its image differ in size")
                before, after = np.maximum(before, other_before), np.maximum(after, other_after)
            path = task.prediction or path
            counted, contents = self._score(before, after, task.prediction)
            return Outcome(counted and counted._replace(from_original=kept), records, contents)
        except RefusedError as error:
            return Outcome(Skipped(path, str(error)), records)
        except (OSError, MemoryError, UnreadableError) as error:
            return Outcome(Skipped(path, explain_failure(path, error)), records)

    def read_prediction(
        self, path: str, shape: tuple[int, ...], truth: Array | None = None
    ) -> Prediction:
        with self.jobs.storage.open(path) as file:
            raster = read_raster(file, self.jobs.max_pixels)
        return as_prediction(raster, shape, self.cleaning.scheme, truth)

    def _score(
        self, before: Array, after: Array, path: str | None
    ) -> tuple[Counted | None, Contents | None]:
        if not path:
            (stored, fixed), pixels = joint_runs(before, after)
            return self._count(stored, fixed, None, pixels), None
        if _is_one_hot(after):
            raise RefusedError("its mask is one-hot, with a plane for each class. Save it as ids")
        prediction = self.read_prediction(path, after.shape, after)
        masks = (before,) if before is after else (before, after)
        (predicted, *columns), pixels = joint_runs(prediction.plane, *masks)
        contents = summarise(prediction, predicted, pixels)
        if not self.encoding:
            return None, contents
        predicted = in_view(prediction, predicted, self.encoding.view)
        return self._count(columns[0], columns[-1], predicted, pixels), contents

    def _count(
        self, stored: Array, fixed: Array, predicted: Array | None, pixels: Array
    ) -> Counted:
        """The arguments are the values of stretches of `pixels`."""
        by_class = is_scored_by_class(self.cleaning.scheme)
        count = self._count_classes if by_class else self._count_binary
        return count(stored, fixed, predicted, pixels)

    def _from_tally(self, task: Task) -> Counted | None:
        """A mask with no noise and no prediction is scored without its pixels."""
        _, record, kept = task.masks[0]
        if task.prediction or kept or not record or not self._is_clean(record):
            return None
        values = np.array(record.tally.values)
        return self._count(values, values, None, np.array(record.tally.counts))

    def _is_clean(self, record: Record) -> bool:
        """Whether its stored values are its labels, and its tally lists them all."""
        tally, scheme = record.tally, self.cleaning.scheme
        if scheme.colour or record.layout not in ("single", "equal"):
            return False
        exact = tally.distinct == len(tally.values) and not stray_pixels(record, scheme)
        return exact and not obstacle(record, self.cleaning)

    def _before_and_after(
        self, stored: StoredMask, records: dict[str, Record]
    ) -> tuple[Array, Array, bool]:
        scheme = self.cleaning.scheme
        with self.jobs.storage.open(stored.path) as file:
            data = file.read()
        mask = Mask(read_raster(io.BytesIO(data), self.jobs.max_pixels))
        record = stored.record or records.setdefault(stored.path, mask.record())
        after = mask.plane if self._is_clean(record) else repair(mask, record, self.cleaning).plane
        if scheme.is_mapped_binary:
            after = (after != scheme.background).view(np.uint8)
        kept, original = stored.kept, None
        if kept and kept.fixed_digest == digest(data):
            original = read_original(kept.archive, kept.entry)
        if original:
            mask = Mask(read_raster(io.BytesIO(original), self.jobs.max_pixels))
        steps = kept.renumberings if kept and original else ()
        if is_scored_by_class(scheme):
            before = as_spelt_in(mask, steps[0].colour if steps else scheme.colour)
            if steps:  # a new number for a class is no change of label
                before = _look_up(before, overall_mapping(steps), _NO_CLASS)
        else:
            before = as_loaded(mask)
        if before.shape != after.shape:
            before = resize_nearest(before, after.shape)
        return before, after, bool(original)

    def _count_binary(
        self, stored: Array, fixed: Array, predicted: Array | None, pixels: Array
    ) -> Counted:
        scheme, scale = self.cleaning.scheme, self.encoding and self.encoding.reading
        truth = fixed != (scheme.background if scheme.kind == "instances" else 0)
        if scheme.ignore is not None:
            pixels = pixels * (fixed != scheme.ignore)
        if predicted is not None and isinstance(scale, Scale):
            strength, cut = scale.strength(predicted), scale.cut
        else:
            strength, cut = truth, 0.5
        if strength.dtype in (np.uint8, bool):
            level: Array = strength.view(np.uint8)
            levels = np.arange(int(level.max()) + 1)
        else:
            levels, level = np.unique(strength, return_inverse=True)
        # Runs fall into a few groups by which rows call them foreground.
        code = reading_bits(stored) | truth.view(np.uint8) << len(READINGS)
        codes = np.bincount(code).nonzero()[0]
        group = np.zeros(2**_ROWS, np.intp)
        group[codes] = np.arange(len(codes)) * len(levels)
        joint = np.bincount(group[code] + level, pixels, len(codes) * len(levels))
        joint = joint.reshape(len(codes), len(levels))
        in_row, first = _IN_ROW[:, :, codes], levels.searchsorted(cut, "right")
        sides = np.array([joint[:, first:].sum(axis=1), joint[:, :first].sum(axis=1)])
        counts = (in_row @ sides.T).transpose(1, 2, 0).reshape(_ROWS, 1, 4).astype(np.int64)
        # With one level on each side of the cut, the curve has a single corner.
        seen = joint.sum(axis=0)
        hard = np.count_nonzero(seen[first:]) <= 1 and np.count_nonzero(seen[:first]) <= 1
        return Counted(counts, None if hard else auc(*(in_row @ joint)))

    def _count_classes(
        self, stored: Array, fixed: Array, predicted: Array | None, pixels: Array
    ) -> Counted:
        scheme, encoding = self.cleaning.scheme, self.encoding
        values = encoding.classes(scheme) if encoding else scheme.values
        classes, reading = len(values), encoding.reading if encoding else None
        positions = {value: position for position, value in enumerate(values)}
        if predicted is None or reading is None:
            guess = _look_up(fixed, positions, classes)
        elif isinstance(reading, Scale):
            background, foreground = (positions[value] for value in two_classes_of(scheme))
            guess = np.where(reading.strength(predicted) > reading.cut, foreground, background)
        else:
            meant = {v: positions.get(means, classes) for v, means in reading.meaning.items()}
            guess = _look_up(predicted, meant, classes)
        counts, in_masks = [], {value: positions[value] for value in scheme.values}
        for plane in (stored, fixed):
            truth = _look_up(plane, in_masks, classes)
            weights = pixels if scheme.ignore is None else pixels * (plane != scheme.ignore)
            true, guessed, hits = (
                np.bincount(index, weight, classes + 1)[:classes]
                for index, weight in (
                    (truth, weights),
                    (guess, weights),
                    (truth, weights * (truth == guess)),
                )
            )
            counts.append(
                [hits, guessed - hits, true - hits, weights.sum() - true - guessed + hits]
            )
        checked = isinstance(reading, Numbering) and reading.guessed
        confusion = _confusion(truth, guess, weights, classes) if checked else None
        return Counted(np.array(counts, np.int64).swapaxes(1, 2), confusion=confusion)


def _confusion(
    truth: Array, guess: Array, pixels: Array, classes: int
) -> tuple[Array, Array, Array]:
    """The position `classes` stands for no class."""
    cells, index = np.unique(truth * (classes + 1) + guess, return_inverse=True)
    return *np.divmod(cells, classes + 1), np.bincount(index, pixels)


def _is_one_hot(mask: Array) -> bool:
    """Whether what was read as a volume marks each pixel in exactly one of its frames."""
    if mask.ndim != 3 or np.count_nonzero(mask) != mask[0].size:
        return False
    return bool(mask.any(axis=0).all())


def _look_up(values: Array, known: Mapping[Value, int], unknown: int) -> Array:
    keys = np.array(sorted(known))
    at = keys.searchsorted(values).clip(max=len(keys) - 1)
    return np.where(
        keys[at] == values, np.array([known[key] for key in sorted(known)])[at], unknown
    )
