"""What rules judge: sets of masks, their images, and the records that stand for them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import Struct

from masklint.config.choices import StoredChoice
from masklint.config.profiles import Profile
from masklint.config.settings import Declared
from masklint.formats.raster import Header
from masklint.measure.mask import Record
from masklint.model.layout import SetLayout
from masklint.model.scheme import Scheme, foreground_pixels

#: A blank JPEG or PNG takes fewer bytes than these make.
_HEADER_BYTES, _BLANK_BYTES_PER_PIXEL = 700, 0.03


class ImageFile(Struct, array_like=True, gc=False):
    header: Header
    size: int
    #: A checksum of a few bytes. Files that differ here need no hashing.
    partial_checksum: int
    #: A hash of all bytes, taken only if another image might be the same file.
    digest: str = ""
    #: What each rule's `measure_image` returned, under --deep.
    measures: dict[str, Any] | None = None


class Sample(Struct, gc=False):
    """One readable mask."""

    path: str
    record: Record
    #: The paths of its images. Those that could be read are in `MaskSet.images`.
    images: tuple[str, ...] = ()
    #: What each rule's `measure_pair` returned for its first image, under --deep.
    pair_measures: dict[str, Any] | None = None


@dataclass(eq=False)
class MaskSet:
    layout: SetLayout
    scheme: Scheme
    samples: list[Sample]
    images: dict[str, ImageFile]
    #: The masks and images that could not be read, and why.
    unreadable: dict[str, str]
    #: Turns a path into what the user should see.
    show: Callable[[str], str]
    profile: Profile | None = None
    #: The files that were only guessed to be masks. `fix` does not write them.
    guessed: frozenset[str] = frozenset()
    declared: Declared = field(default_factory=Declared)
    stored: StoredChoice = field(default_factory=StoredChoice)
    #: Tells it from other sets whose masks lie in the same folder. Empty if there are none.
    tag: str = ""

    @property
    def name(self) -> str:
        return self.layout.name

    @cached_property
    def by_path(self) -> dict[str, Sample]:
        return {sample.path: sample for sample in self.samples}

    @cached_property
    def masks_of(self) -> dict[str, list[str]]:
        """The masks of each image."""
        found: dict[str, list[str]] = {}
        for mask, images in self.layout.pairs.items():
            for image in images:
                found.setdefault(image, []).append(mask)
        return found

    @cached_property
    def is_mostly_png(self) -> bool:
        """Whether most masks have a name that ends in .png."""
        masks = self.layout.pairs
        return 2 * sum(path.lower().endswith(".png") for path in masks) > len(masks)

    @cached_property
    def looks_black(self) -> bool:
        """Whether it is 0/1 in files that show their values, as 1-bit and palette files do not."""
        headers = (sample.record.header for sample in self.samples)
        shown_white = sum(header.bits == 1 or header.palette for header in headers)
        zero_one = self.scheme.kind == "binary" and self.scheme.foreground == 1
        return zero_one and 2 * shown_white <= len(self.samples)

    @cached_property
    def has_images_names(self) -> bool:
        """Whether every mask that has an image ends as that does."""
        pairs = [(mask, images[0]) for mask, images in self.layout.pairs.items() if images]
        return bool(pairs) and all(m.rpartition(".")[2] == i.rpartition(".")[2] for m, i in pairs)

    @cached_property
    def areas(self) -> list[float]:
        """The share of each sample's pixels that are foreground."""
        scheme = self.scheme
        return [foreground_pixels(s.record, scheme) / s.record.tally.pixels for s in self.samples]

    @cached_property
    def partly_marked(self) -> list[tuple[Sample, float]]:
        """The samples of a binary set that are neither empty nor full, with their areas."""
        pairs = zip(self.samples, self.areas, strict=True) if self.scheme.kind == "binary" else ()
        return [(sample, area) for sample, area in pairs if 0 < area < 1]

    @cached_property
    def copies(self) -> list[list[tuple[str, ...]]]:
        """Groups of samples' images that are the same files, byte for byte."""
        groups: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        hashed = {path: image.digest for path, image in self.images.items() if image.digest}
        if hashed:
            spare = [(path,) for path in (*self.layout.unlabelled, *self.layout.spare_images)]
            for paths in dict.fromkeys([*self.layout.pairs.values(), *spare]):
                if paths and all(path in hashed for path in paths) and not self.is_blank(paths[0]):
                    groups.setdefault(tuple(hashed[path] for path in paths), []).append(paths)
        return [group for group in groups.values() if len(group) > 1]

    def planes(self, sample: Sample) -> int:
        """Return the length of an axis that the mask has and its image has not, or else 1."""
        header = sample.record.header
        image = self.images.get(sample.images[0]) if sample.images else None
        if image is None or image.header.shape == header.shape or header.fits_png:
            return header.channels
        axes = (*header.shape, header.channels) if header.channels > 1 else header.shape
        spare = Counter(axes) - Counter(image.header.shape)
        fits = spare.total() == 1 == len(axes) - len(image.header.shape)
        # A stack of label images, or of RGB ones, has other values than planes have.
        two_tone = len(sample.record.tally.classes) <= 2
        return next(iter(spare)) if fits and two_tone else header.channels

    def is_blank(self, image: str) -> bool:
        """Tiles off the edge of a scene are all alike, and harmless: tiny files, nothing marked."""
        masks = [self.by_path[m] for m in self.masks_of.get(image, []) if m in self.by_path]
        file = self.images[image]
        rows, columns = file.header.shape[-2:]
        unmarked = bool(masks) and all(mask.record.tally.distinct == 1 for mask in masks)
        return unmarked and file.size < _HEADER_BYTES + _BLANK_BYTES_PER_PIXEL * rows * columns
