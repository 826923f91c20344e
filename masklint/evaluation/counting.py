"""What a worker does for one image: every count that the scores need, from one joint histogram."""

import io
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from masklint.engine.jobs import Jobs, explain_failure
from masklint.errors import RefusedError, UnreadableError
from masklint.evaluation.metrics import auc
from masklint.evaluation.originals import Original, overall_mapping
from masklint.evaluation.predictions import Scale
from masklint.evaluation.readings import READINGS, as_loaded
from masklint.evaluation.results import Skipped
from masklint.fixing.files import digest
from masklint.fixing.store import read_original
from masklint.formats.raster import Array, Value
from masklint.formats.reading import read_raster
from masklint.measure.channels import as_colours
from masklint.measure.mask import Mask, Record
from masklint.measure.neighbours import resize_nearest
from masklint.measure.runs import joint_runs
from masklint.model.scheme import stray_pixels
from masklint.repair.clean_options import CleanOptions
from masklint.repair.cleaning import as_spelt_in
from masklint.repair.obstacles import obstacle
from masklint.repair.repairing import repair
from masklint.wording import size

_NO_CLASS = -(2**40)
_HARD_LEVELS = 2  # a prediction with more values is soft, and has an AUC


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
    #: One per row. NaN where it is undefined.
    auc: Array | None = None
    #: The prediction's lowest and highest value, and whether it has more than two.
    extent: tuple[float, float, bool] = (0, 0, False)
    from_original: bool = False


class Outcome(NamedTuple):
    result: Counted | Skipped
    #: Of the masks that had none yet.
    records: dict[str, Record]


@dataclass(frozen=True)
class Counter:
    jobs: Jobs
    cleaning: CleanOptions
    scale: Scale
    #: For a set of classes: the class, by position, that each predicted value means.
    predicted_classes: dict[Value, int] | None = None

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
            prediction = None
            if task.prediction:
                path = task.prediction
                prediction = self.jobs.read_mask(path)
                _refuse_unusable(prediction, after)
            columns, pixels = joint_runs(before, after, *([prediction.plane] if prediction else []))
            counted = self._count(columns, pixels, prediction)
            return Outcome(counted._replace(from_original=kept), records)
        except RefusedError as error:
            return Outcome(Skipped(path, str(error)), records)
        except (OSError, MemoryError, UnreadableError) as error:
            return Outcome(Skipped(path, explain_failure(path, error)), records)

    def _count(self, columns: list[Array], pixels: Array, prediction: Mask | None) -> Counted:
        """`columns` are the stored, fixed and perhaps predicted values of stretches of `pixels`."""
        count = self._count_binary if self.predicted_classes is None else self._count_classes
        return count(columns[0], columns[1], columns[-1], pixels, prediction)

    def _from_tally(self, task: Task) -> Counted | None:
        """A mask with no noise and no prediction is scored without its pixels."""
        _, record, kept = task.masks[0]
        if task.prediction or kept or not record or record.layout not in ("single", "equal"):
            return None
        tally, scheme = record.tally, self.cleaning.scheme
        if scheme.colour or tally.distinct > len(tally.values) or stray_pixels(record, scheme):
            return None
        if obstacle(record, self.cleaning):
            return None
        values = np.array(tally.values)
        return self._count([values, values], np.array(tally.counts), None)

    def _before_and_after(
        self, stored: StoredMask, records: dict[str, Record]
    ) -> tuple[Array, Array, bool]:
        with self.jobs.storage.open(stored.path) as file:
            data = file.read()
        mask = Mask(read_raster(io.BytesIO(data), self.jobs.max_pixels))
        record = stored.record or records.setdefault(stored.path, mask.record())
        after = repair(mask, record, self.cleaning).plane
        kept, original = stored.kept, None
        if kept and kept.fixed_digest == digest(data):
            original = read_original(kept.archive, kept.entry)
        if original:
            mask = Mask(read_raster(io.BytesIO(original), self.jobs.max_pixels))
        steps = kept.renumberings if kept and original else ()
        if self.predicted_classes is None:
            before = as_loaded(mask)
        else:
            colour = steps[0].colour if steps else self.cleaning.scheme.colour
            before = as_spelt_in(mask, colour)
            if steps:  # a new number for a class is no change of label
                before = _look_up(before, overall_mapping(steps), _NO_CLASS)
        if before.shape != after.shape:
            before = resize_nearest(before, after.shape)
        return before, after, bool(original)

    def _count_binary(
        self, stored: Array, fixed: Array, predicted: Array, pixels: Array, prediction: Mask | None
    ) -> Counted:
        rows = [reading.apply(stored) for reading in READINGS.values()] + [fixed != 0]
        if prediction is None:
            predicted, cut = predicted != 0, 0.5
        else:
            predicted = self.scale.strength(predicted, prediction.layout == "colour")
            cut = self.scale.cut
        if predicted.dtype in (np.uint8, bool):
            level = predicted.view(np.uint8)
            levels = np.arange(int(level.max()) + 1)
        else:
            levels, level = np.unique(predicted, return_inverse=True)
        # Runs fall into a few groups by which rows call them foreground.
        code = sum(row.view(np.uint8) << shift for shift, row in enumerate(rows))
        codes = np.bincount(code).nonzero()[0]
        group = np.zeros(128, np.intp)
        group[codes] = np.arange(len(codes)) * len(levels)
        joint = np.bincount(group[code] + level, pixels, len(codes) * len(levels))
        joint = joint.reshape(len(codes), len(levels))
        positives = (codes >> np.arange(len(rows))[:, None] & 1) @ joint
        everything = joint.sum(axis=0)
        negatives, first = everything - positives, levels.searchsorted(cut, "right")
        sides = (
            positives[:, first:],
            negatives[:, first:],
            positives[:, :first],
            negatives[:, :first],
        )
        counts = np.array([side.sum(axis=1) for side in sides], np.int64).T[:, None]
        seen = levels[everything > 0]
        extent = (float(seen[0]), float(seen[-1]), len(seen) > _HARD_LEVELS)
        return Counted(counts, auc(positives, negatives), extent)

    def _count_classes(
        self, stored: Array, fixed: Array, predicted: Array, pixels: Array, prediction: Mask | None
    ) -> Counted:
        scheme = self.cleaning.scheme
        positions = {value: position for position, value in enumerate(scheme.values)}
        classes = len(positions)
        if prediction and scheme.colour and prediction.layout == "equal":
            predicted = as_colours(predicted)
        guess = _look_up(predicted, (prediction and self.predicted_classes) or positions, classes)
        counts = []
        for values in (stored, fixed):
            truth = _look_up(values, positions, classes)
            weights = pixels if scheme.ignore is None else pixels * (values != scheme.ignore)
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
        return Counted(np.array(counts, np.int64).swapaxes(1, 2))


def _refuse_unusable(prediction: Mask, truth: Array) -> None:
    if prediction.plane.shape != truth.shape:
        raise RefusedError(
            f"the prediction is {size(prediction.plane.shape)} and the mask is {size(truth.shape)}"
        )
    if prediction.non_finite:
        raise RefusedError("the prediction holds NaN or infinity")


def _look_up(values: Array, known: dict[Value, int], unknown: int) -> Array:
    keys = np.array(sorted(known))
    at = keys.searchsorted(values).clip(max=len(keys) - 1)
    return np.where(
        keys[at] == values, np.array([known[key] for key in sorted(known)])[at], unknown
    )
