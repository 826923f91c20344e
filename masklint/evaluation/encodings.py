"""How a folder of predictions is read against a set. All of its files decide that together."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from masklint.evaluation.folder_values import CannotTellError, FolderValues, View, views_of
from masklint.evaluation.known_classes import KnownClasses
from masklint.evaluation.numberings import (
    Numbering,
    decide_numbering,
    explain_misfit,
)
from masklint.evaluation.prediction_files import Contents
from masklint.evaluation.scales import Scale, decide_scale
from masklint.formats.raster import Value
from masklint.model.scheme import Scheme


class Encoding(Struct, frozen=True):
    view: View
    #: A scale tells foreground from background. A numbering tells several classes apart.
    reading: Scale | Numbering

    def classes(self, scheme: Scheme) -> tuple[Value, ...]:
        """Return the masks' classes, and then those that are only predicted."""
        meant = self.reading.meaning.values() if isinstance(self.reading, Numbering) else ()
        return (*scheme.values, *sorted(set(meant) - scheme.legal))


def is_scored_by_class(scheme: Scheme) -> bool:
    """Other sets are scored as foreground against background."""
    return scheme.kind in ("classes", "colours") and not scheme.is_mapped_binary


def decide_encoding(
    contents: Iterable[Contents], known: KnownClasses, threshold: float | None
) -> Encoding:
    """Raises CannotTellError if no encoding fits all of the files, or if several do."""
    files = frozenset(contents)
    _refuse_unclear_planes(files)
    doubts = []
    for folder in _likeliest_first(views_of(files), known):
        try:
            return Encoding(folder.view, _reading(folder, known, threshold))
        except CannotTellError as doubt:
            doubts.append(doubt)
    raise doubts[0]


def _refuse_unclear_planes(files: frozenset[Contents]) -> None:
    if any(file.undecided for file in files):
        raise CannotTellError(
            "the predictions' planes do not add up to 1, so at some pixels they name no class or "
            "several. Save a plane for the background too, or save ids"
        )
    if len({file.planes for file in files}) > 1:
        raise CannotTellError("the predictions differ in their number of planes. Save them alike")


def _likeliest_first(views: list[FolderValues], known: KnownClasses) -> list[FolderValues]:
    """A palette's ids are the label, unless its colours are the masks' or black is not id 0."""
    scheme, shown = known.scheme, views[-1]
    colours = scheme.legal if scheme.colour == (shown.view == "colour") else known.palette.keys()
    black_ids = (
        id_
        for file in shown.files
        for id_, colour in zip(file.values or (), file.colours, strict=False)
        if not colour
    )
    one_foreground = len(scheme.values) == 2 or not is_scored_by_class(scheme)
    by_colour = shown.values <= colours or (one_foreground and any(black_ids))
    return views[::-1] if by_colour else views


def _reading(folder: FolderValues, known: KnownClasses, given: float | None) -> Scale | Numbering:
    scheme = known.scheme
    planes = max(file.planes for file in folder.files)
    if not is_scored_by_class(scheme):
        if planes > 2:
            raise CannotTellError(
                f"the predictions have {planes} planes, and the masks only a foreground. "
                "Save the foreground's plane alone, or list the class of each in --classes"
            )
        return decide_scale(folder, scheme, given)
    two_classes = len(scheme.values) == 2 and planes <= 2
    # No model marks only what is to be ignored: there, white is the foreground.
    white = scheme.ignore and folder.values == {0, scheme.ignore}
    if two_classes and (white or planes or (given is not None and folder.view != "colour")):
        return decide_scale(folder, scheme, given)
    if white and folder.view != "colour":
        raise CannotTellError(
            f"the predictions hold only 0 and {scheme.ignore}, and the masks have "
            f"{len(scheme.values)} classes. Save the predictions as ids"
        )
    if numbering := decide_numbering(folder, known):
        # A tool that reduces colours to a palette numbers them as it likes.
        by_id = folder.view == "stored" and any(file.palette for file in folder.files)
        return (
            replace(numbering, guessed=True) if by_id and not scheme.values_declared else numbering
        )
    if two_classes:
        return decide_scale(folder, scheme, given)
    raise CannotTellError(explain_misfit(folder, scheme))
