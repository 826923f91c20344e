"""How one mask is to be repaired."""

from msgspec import Struct

from masklint.config.settings import DEFAULT_THRESHOLD
from masklint.formats.raster import Value
from masklint.model.scheme import Scheme
from masklint.repair.edits import Edit, Flatten


class CleanOptions(Struct, frozen=True):
    scheme: Scheme
    threshold: int = DEFAULT_THRESHOLD
    #: What a binary mask's foreground becomes. None keeps the file's own value.
    foreground: int | None = None
    #: New values for a class or colour mask.
    mapping: dict[Value, int] | None = None
    #: The user asked for these values, so an id may change, and a map may merge classes.
    values_asked: bool = False
    edits: tuple[Edit, ...] = ()

    @property
    def flatten(self) -> Flatten | None:
        return next((edit for edit in self.edits if isinstance(edit, Flatten)), None)
