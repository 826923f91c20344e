"""The values of a whole folder of predictions, in each way that they can be looked at."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from masklint.errors import MasklintError
from masklint.evaluation.prediction_files import Contents, Prediction, as_shown
from masklint.formats.raster import Array, Value
from masklint.measure.channels import GREY, as_colours

#: stored: the numbers in the file. grey and colour: what a viewer shows, through any palette.
View = Literal["stored", "grey", "colour"]

#: Where objects touch, only their outer runs border the background. Gradients have far fewer.
_MIN_OUTLINED_SHARE = 0.35


class CannotTellError(MasklintError):
    """A set has no figure that is sure to be right. The message says why, and what to do."""


def in_view(prediction: Prediction, values: Array, view: View) -> Array:
    """Return values of a prediction as the folder is read."""
    if view == "stored":
        return values
    if not prediction.colour and prediction.palette is None:
        return as_colours(values) if view == "colour" else values
    colours = as_shown(prediction, values)
    return colours if view == "colour" else colours & 255


@dataclass(frozen=True)
class FolderValues:
    #: A set, so that nothing can depend on the order of the files.
    files: frozenset[Contents]
    view: View

    @cached_property
    def per_file(self) -> set[frozenset[int]]:
        """The combinations of whole values that files hold."""
        return {frozenset(self._values_of(file)) for file in self.files if file.values}

    @cached_property
    def values(self) -> frozenset[int]:
        return frozenset().union(*self.per_file)

    @cached_property
    def pixels(self) -> Counter[int]:
        """By value. The values of grey files, which are not counted, have 0."""
        pixels = Counter(dict.fromkeys(sorted(self.values), 0))
        for file in self.files:
            pixels.update(dict(zip(self._values_of(file), file.pixels, strict=False)))
        return pixels

    @cached_property
    def extent(self) -> tuple[Value, Value]:
        """The lowest and the highest value."""
        stored = [file for file in self.files if self.view == "stored" or not file.colours]
        ends = [end for file in stored for end in (file.low, file.high)]
        return min([*ends, *self.values]), max([*ends, *self.values])

    @property
    def whole(self) -> bool:
        return all(file.values is not None for file in self.files)

    @property
    def lossy(self) -> bool:
        return any(file.lossy for file in self.files)

    @property
    def flat(self) -> bool:
        """Whether values come in patches, rather than change from pixel to pixel."""
        marked, wide, _ = self._runs
        return not self.lossy and 2 * wide >= marked

    @property
    def outlined(self) -> bool:
        """Whether the patches stand directly on a background of 0, as numbered objects do."""
        marked, _, outlined = self._runs
        return self.flat and self.extent[0] == 0 and outlined >= _MIN_OUTLINED_SHARE * marked

    @cached_property
    def _runs(self) -> list[int]:
        return [sum(runs) for runs in zip(*(file.runs for file in self.files), strict=True)]

    def _values_of(self, file: Contents) -> Collection[int]:
        values = file.values or ()
        if self.view == "colour":
            return file.colours or [value * GREY for value in values]
        return [c & 255 for c in file.colours] if self.view == "grey" and file.colours else values


def views_of(files: frozenset[Contents]) -> list[FolderValues]:
    """Return the ways to look at the folder. Only palette files have two, the stored one first."""
    colours = {colour for file in files for colour in file.colours}
    stored = FolderValues(files, "stored")
    if not colours:
        return [stored]
    shown = FolderValues(files, "grey" if all(c == (c & 255) * GREY for c in colours) else "colour")
    if shown.view == "colour" and any(file.high > 255 for file in files if not file.colours):
        raise CannotTellError("some predictions are colours and some are not. Save them alike")
    entries = {
        entry for file in files for entry in zip(file.values or (), file.colours, strict=False)
    }
    ids = {id_ for id_, _ in entries}
    # Palettes that each number the colours afresh can only be read by colour.
    if len(ids) < len(entries) or any(file.colours and not file.palette for file in files):
        return [shown]
    return [stored, shown] if len(colours) == len(ids) else [stored]
