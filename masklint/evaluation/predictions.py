"""Finding a model's predictions, and deciding what in them is foreground."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct

from masklint.discovery.file_groups import divide
from masklint.discovery.pairing import Candidates, split_name
from masklint.discovery.vocabulary import role_of, split_of, words
from masklint.errors import MasklintError
from masklint.formats.raster import Array
from masklint.measure.channels import as_colours, components
from masklint.measure.distances import TOLERANCE, full_scale
from masklint.measure.mask import Mask
from masklint.model.file_group import FileGroup
from masklint.model.layout import SetLayout
from masklint.model.scheme import gap
from masklint.storage.local import Storage
from masklint.storage.paths import compile_globs, fixed_part, is_within, name_of, parent

_FULL_STRENGTH = 0.8  # of the farthest colour from the background, which may be JPEG's overshoot
_LOGITS_BELOW = -0.5  # bicubic resizing takes probabilities a little below 0, but not this far
_OVERSHOOT = 1.01  # rounding takes them a little above their top


def list_predictions(pattern: str, storage: Storage, sets: Sequence[SetLayout]) -> list[FileGroup]:
    """The pictures in a folder or matching a glob, without the dataset's own files."""
    folder = storage.folder_of(fixed_part(pattern))
    match = compile_globs([pattern]).match
    listed = [path for path in storage.walk([folder]).paths() if match(path)]
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in _without_dataset_files(listed, sets):
        by_folder[parent(path)].append(name_of(path))
    groups = [group for at, names in by_folder.items() for group in divide(at, names)]
    if not groups:
        raise MasklintError(f"No predictions found in {pattern}. Check --predictions.")
    return [group for group in groups if role_of(group.affix) == "prediction"] or groups


def _without_dataset_files(paths: list[str], sets: Sequence[SetLayout]) -> list[str]:
    images = {image for layout in sets for image in (*layout.images, *layout.unlabelled)}
    masks = {mask for layout in sets for mask in layout.pairs}
    # Beside masks that have no images, discovery takes any folder of the same names for those.
    paths = [path for path in paths if path not in images] or paths
    return [path for path in paths if path not in masks] or paths


@dataclass
class Matches:
    #: Each prediction, with the masks of its image.
    pairs: dict[str, list[str]] = field(default_factory=dict)
    #: Predictions that cannot be used, and why.
    doubtful: dict[str, str] = field(default_factory=dict)


def match_predictions(layout: SetLayout, predictions: Sequence[FileGroup]) -> Matches:
    """By name, as masks are matched with images. Never by position."""
    claims: dict[str, list[str]] = defaultdict(list)
    matches = Matches()
    for mask, paths in _named_alike(layout, predictions):
        for path in paths:
            if len(paths) == 1:
                claims[path].append(mask)
            else:
                matches.doubtful[path] = (
                    f"one of {len(paths)} for {name_of(mask)}; pass a glob that picks one"
                )
    for path, masks in sorted(claims.items()):
        if len({layout.pairs[mask] or mask for mask in masks}) == 1:
            matches.pairs[path] = masks
        else:
            matches.doubtful[path] = "its name fits masks in several folders; name one as PATH"
    return matches


def _named_alike(
    layout: SetLayout, predictions: Sequence[FileGroup]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each mask, with the predictions in its split whose names fit it."""
    by_name: dict[str, list[FileGroup]] = defaultdict(list)
    for group in predictions:
        by_name[name_of(group.folder)].append(group)
    splits = {group: _split_in(group.folder, layout.root) for group in predictions}
    pools: dict[object, Candidates] = {}
    for group in layout.groups:
        name, split = name_of(group.folder), split_name(group)
        key = (name if name in by_name else "", split)
        if key not in pools:
            groups = by_name.get(name, predictions)
            pools[key] = Candidates([g for g in groups if not split or splits[g] in (split, None)])
        yield from zip(group.paths, _find(pools[key], group, layout), strict=True)


def _split_in(folder: str, root: str) -> str | None:
    names = folder[len(root) :].split("/") if is_within(folder, root) else [name_of(folder)]
    return next(filter(None, (split_of(words(name)) for name in reversed(names))), None)


def _find(candidates: Candidates, masks: FileGroup, layout: SetLayout) -> list[tuple[str, ...]]:
    if pairing := candidates.pair(masks):
        return pairing.images
    # Many tools name a prediction after the image.
    images = [layout.pairs.get(path) or (path,) for path in masks.paths]
    stems = [name_of(paths[0]).partition(".")[0] for paths in images]
    pairing = candidates.pair(FileGroup(masks.folder, masks.extension, (), masks.names, stems))
    return pairing.images if pairing else [()] * len(stems)


class Scale(Struct, frozen=True):
    """How to read a folder of predictions for a binary set."""

    #: The value of certain foreground. For a colour, that is packed.
    top: float
    colour: bool = False
    background: int = 0
    logits: bool = False
    #: What the user gave: a share of the range if below 1, else a stored value.
    given: float | None = None

    @property
    def range(self) -> float:
        return gap(self.top, self.background, self.colour)

    @property
    def cut(self) -> float:
        if self.logits:
            return self.given or 0
        if self.given is None:
            return self.range / 2
        return self.given * self.range if self.given < 1 else self.given

    def strength(self, values: Array, colour: bool) -> Array:
        if not colour and not self.colour:
            return values
        ends = np.array([self.background, int(self.top) if self.colour else 0xFFFFFF])
        background, foreground = components(ends, True)
        offsets = components(values if colour else as_colours(values), True) - background
        direction = foreground - background
        return np.rint(offsets @ direction * (self.range / float(np.square(direction).sum())))

    def describe(self) -> str:
        if self.logits:
            return f"logits; foreground is above {self.cut:g}"
        span = (
            f"#{self.background:06x} to #{int(self.top):06x}"
            if self.colour
            else f"0 to {self.top:g}"
        )
        return f"{span}; foreground is above {self.cut:g}"


def guess_scale(sample: Sequence[Mask], given: float | None) -> Scale:
    """From a sample. `widen` corrects it if the other files prove it too narrow."""
    if sample and all(m.layout == "colour" and m.record().look == "photo" for m in sample):
        raise MasklintError("The predictions look like photos or overlays. Check --predictions.")
    pixels: Counter[int] = Counter()
    for mask in sample:
        if mask.layout == "colour":
            pixels.update(dict(zip(map(int, mask.tally.values), mask.tally.counts, strict=True)))
    return _colour_scale(pixels, given) if pixels else _grey_scale(sample, given)


def _colour_scale(pixels: Counter[int], given: float | None) -> Scale:
    """`pixels` counts each packed colour."""
    has_black = any(gap(colour, 0, True) < TOLERANCE for colour in pixels)
    background = 0 if has_black else pixels.most_common(1)[0][0]
    reach = max(gap(colour, background, True) for colour in pixels)
    strong = [c for c in pixels if gap(c, background, True) >= _FULL_STRENGTH * reach]
    foreground = max(strong, key=pixels.__getitem__)
    return Scale(foreground, True, 0 if foreground == background else background, given=given)


def _grey_scale(sample: Sequence[Mask], given: float | None) -> Scale:
    values = {value for mask in sample for value in mask.tally.values} - {0}
    scale = Scale(values.pop() if len(values) == 1 and min(values) > 1 else 1, given=given)
    lows, highs = [mask.tally.low for mask in sample], [mask.tally.high for mask in sample]
    return widen(scale, min(lows, default=0), max(highs, default=0))


def widen(scale: Scale, low: float, high: float) -> Scale:
    if scale.colour or scale.logits:
        return scale
    if low < _LOGITS_BELOW:
        return Scale(1, logits=True, given=scale.given)
    if high <= scale.top * _OVERSHOOT:
        return scale
    return Scale(full_scale(high, True), given=scale.given)
