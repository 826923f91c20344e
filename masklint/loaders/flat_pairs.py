"""An image and its mask as two flat pictures, whose outlines can be compared."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from masklint.engine.in_memory import ArrayPicture
from masklint.formats.npy import from_known_axes
from masklint.formats.raster import Array
from masklint.measure.alignment import score_in_place
from masklint.measure.mask import Mask
from masklint.measure.picture import Picture
from masklint.model.scheme import Scheme
from masklint.sources.memory import ArraySample, MemorySource

#: Trying each mask on each image takes time by the square.
_MAX_CROSSED = 96

# The limits are on the scores of `measure_fit`, where chance gives 0, give or take 1.

#: The best of dozens of images seldom gets this score by chance.
_SURE = 4.5
#: An outline with a lower score does not follow its own image's edges.
_FOLLOWS_EDGES = 2


class FlatPair(NamedTuple):
    image: Picture
    mask: Mask


class FlatPairs:
    """The samples of one source whose image and mask are of one size."""

    def __init__(self, source: MemorySource, scheme: Scheme) -> None:
        self._samples, self._scheme = source.samples, scheme

    @cached_property
    def by_key(self) -> dict[str, FlatPair]:
        samples = self._samples.items()
        return {at.key: pair for at, own in samples if (pair := flatten(own, self._scheme))}

    @cached_property
    def cross_scores(self) -> tuple[list[str], Array]:
        """The pairs that have an outline, and (images, masks): each mask's score on each image."""
        keys = list(self.by_key)[:_MAX_CROSSED]
        pairs = [self.by_key[key] for key in keys]
        scores = score_in_place([pair.image for pair in pairs], [pair.mask for pair in pairs])
        outlined = np.flatnonzero(~np.isnan(scores.diagonal()))
        return [keys[at] for at in outlined], scores[np.ix_(outlined, outlined)]

    @cached_property
    def strays(self) -> list[tuple[str, str, float]]:
        """Each sample whose mask fits only another's image, that other, and the score."""
        keys, scores = self.cross_scores
        found = []
        for at, key in enumerate(keys):
            best = scores[:, at].argmax()
            score = scores[best, at]
            # The other image's own mask has to lose to this one, or the two are only alike.
            if score >= _SURE and max(scores[at, at], scores[best, best]) < _FOLLOWS_EDGES:
                found.append((key, keys[best], float(score)))
        return found


def flatten(sample: ArraySample, scheme: Scheme) -> FlatPair | None:
    """Return a pair with one id per pixel, or None if the two differ in size.

    A volume gives the slice that has most foreground.
    """
    if sample.image is None or sample.image.header.shape != sample.mask.header.shape:
        return None
    labels = _labels(Mask(sample.mask), scheme)
    image = sample.image.pixels.reshape(*labels.shape, -1)
    if labels.ndim > 2:
        at = np.count_nonzero(labels, axis=(1, 2)).argmax()
        labels, image = labels[at], image[at]
    picture = ArrayPicture(from_known_axes(image, "tensor"))
    return FlatPair(picture, Mask(from_known_axes(labels[..., None], "tensor")))


def _labels(mask: Mask, scheme: Scheme) -> Array:
    plane, tally = mask.plane, mask.tally
    middle = (tally.low + tally.high) / 2
    if mask.layout == "bands":
        marked = plane > middle
        last = len(plane) - marked[::-1].argmax(axis=0)
        return (last * marked.any(axis=0)).astype(np.int32)
    if scheme.kind == "binary" or scheme.is_graded:
        return (plane > middle).astype(np.uint8)
    # Padding has straight outlines of its own, which say nothing of the labels.
    return np.where(plane == scheme.ignore, 0, np.rint(plane)).astype(np.int32)
