"""The changes that a rule can ask for."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from masklint.errors import RefusedError
from masklint.formats.raster import Array, Header
from masklint.measure.neighbours import resize_nearest
from masklint.wording import size

#: For each value of each plane: the plane, the value, and the id that it becomes.
PlaneIds = tuple[tuple[int, int, int], ...]


@dataclass(frozen=True)
class Edit:
    """A change to one mask's labels, made after its noise has been removed."""

    #: A safe edit is made by a plain `fix`, if the verifier can account for what it changed.
    #: Any other is a guess, and needs --unsafe-fixes.
    safe: ClassVar[bool] = False
    #: The guess is so often wrong that its rule has to be named with --select as well.
    needs_select: ClassVar[bool] = True

    def apply(self, labels: Array, header: Header) -> Array:
        """Return new labels, or raise RefusedError. A binary mask's labels are 0 and 1."""
        raise NotImplementedError

    def describe(self) -> str:
        """Return what it has done to a mask, in a few words."""
        return f"edited by {type(self).__name__}"

    def obstacle(self, header: Header) -> str | None:
        """Return why it cannot be made, if the mask's header shows that already."""
        return None


@dataclass(frozen=True)
class Clean(Edit):
    """Nothing but what every rewrite does: remove noise and needless channels."""

    safe = True

    def apply(self, labels: Array, header: Header) -> Array:
        return labels


@dataclass(frozen=True)
class Resize(Edit):
    #: None if the mask and its image differ in more than scale.
    shape: tuple[int, ...] | None
    needs_select = False

    def describe(self) -> str:
        return f"resized to {size(self.shape or ())}"

    def obstacle(self, header: Header) -> str | None:
        if self.shape and not header.affine:
            return None
        return (
            "it keeps its size: resizing is a fair guess only for a picture of its "
            "image's aspect ratio. Export it at the right size"
        )

    def apply(self, labels: Array, header: Header) -> Array:
        if reason := self.obstacle(header):
            raise RefusedError(reason)
        return resize_nearest(labels, self.shape or header.shape)


@dataclass(frozen=True)
class Flatten(Edit):
    """Merge planes of labels that do not overlap into one plane of ids."""

    ids: PlaneIds
    safe = True

    def describe(self) -> str:
        return "planes merged"

    def apply(self, labels: Array, header: Header) -> Array:
        top = max((id_ for *_, id_ in self.ids), default=0)
        merged, taken = (
            np.zeros(header.shape, np.min_scalar_type(top)),
            np.zeros(header.shape, bool),
        )
        for plane, value, id_ in self.ids:
            chosen = labels[plane] == value
            merged[chosen] = id_
            taken |= chosen
        if np.count_nonzero(taken) != np.count_nonzero(labels):
            raise RefusedError("merging its planes would lose a label. Merge them yourself")
        return merged


@dataclass(frozen=True)
class GuessedFlatten(Flatten):
    """The same, where nothing says that the loader wants ids, or which."""

    safe = False
    needs_select = False


@dataclass(frozen=True)
class Invert(Edit):
    def describe(self) -> str:
        return "inverted"

    def apply(self, labels: Array, header: Header) -> Array:
        return 1 - labels


@dataclass(frozen=True)
class RemoveSpecks(Edit):
    #: Islands and holes of up to this many pixels go.
    max_area: int

    def describe(self) -> str:
        return "specks removed"

    def apply(self, labels: Array, header: Header) -> Array:
        from skimage.measure import label

        foreground = labels != 0
        for fill, connectivity in ((False, 2), (True, 1)):
            regions = label(foreground != fill, connectivity=connectivity)
            small = np.bincount(regions.ravel()) <= self.max_area
            if fill:  # background that reaches the border is no hole
                small[regions[[0, -1]]] = small[regions[:, [0, -1]]] = False
            small[0] = False
            if not small[1:].all() or fill:  # a mask of nothing but specks keeps them
                foreground = np.where(small[regions], fill, foreground)
        return foreground.view(np.uint8)
