"""Finding a model's predictions, and deciding what in them is foreground."""

from collections import Counter, defaultdict
from collections.abc import Sequence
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


def list_predictions(pattern: str, storage: Storage, sets: Sequence[SetLayout]) -> list[FileGroup]:
    """The pictures in a folder or matching a glob, without the dataset's own files."""
    folder = fixed_part(pattern)
    folder = folder if storage.is_folder(folder) else parent(folder)
    match = compile_globs([pattern]).match
    images = {image for found in sets for image in (*found.images, *found.unlabelled)}
    masks = {mask for found in sets for mask in found.pairs}
    listed = [path for path in storage.walk([folder]).paths() if match(path)]
    # Beside masks that have no images, discovery takes any folder of the same names for those.
    listed = [path for path in listed if path not in images] or listed
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in [path for path in listed if path not in masks] or listed:
        by_folder[parent(path)].append(name_of(path))
    found = [group for at, names in by_folder.items() for group in divide(at, names)]
    if not found:
        raise MasklintError(f"No predictions found in {pattern}. Check --predictions.")
    return [group for group in found if role_of(group.affix) == "prediction"] or found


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
    by_name: dict[str, list[FileGroup]] = defaultdict(list)
    for group in predictions:
        by_name[name_of(group.folder)].append(group)
    splits = {group: _split_in(group.folder, layout.root) for group in predictions}
    pools: dict[object, Candidates] = {}
    for group in layout.groups:
        name, split = name_of(group.folder), split_name(group)
        key = (name if name in by_name else "", split)
        if key not in pools:
            own = by_name.get(name, predictions)
            pools[key] = Candidates([p for p in own if not split or splits[p] in (split, None)])
        for mask, found in zip(group.paths, _find(pools[key], group, layout), strict=True):
            for path in found:
                if len(found) == 1:
                    claims[path].append(mask)
                else:
                    matches.doubtful[path] = (
                        f"one of {len(found)} for {name_of(mask)}; pass a glob that picks one"
                    )
    for path, masks in sorted(claims.items()):
        if len({layout.pairs[mask] or mask for mask in masks}) == 1:
            matches.pairs[path] = masks
        else:
            matches.doubtful[path] = "its name fits masks in several folders; name one as PATH"
    return matches


def _split_in(folder: str, root: str) -> str | None:
    names = folder[len(root) :].split("/") if is_within(folder, root) else [name_of(folder)]
    return next(filter(None, (split_of(words(name)) for name in reversed(names))), None)


def _find(candidates: Candidates, masks: FileGroup, layout: SetLayout) -> list[tuple[str, ...]]:
    if pairing := candidates.pair(masks):
        return pairing.images
    # Many tools name a prediction after the image.
    images = [layout.pairs.get(path) or (path,) for path in masks.paths]
    stems = [name_of(own[0]).partition(".")[0] for own in images]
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
        paper, ink = components(ends, True)
        offsets = components(values if colour else as_colours(values), True) - paper
        return np.rint(offsets @ (ink - paper) * (self.range / float(np.square(ink - paper).sum())))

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
    if pixels:
        has_black = any(gap(colour, 0, True) < TOLERANCE for colour in pixels)
        paper = 0 if has_black else pixels.most_common(1)[0][0]
        reach = max(gap(colour, paper, True) for colour in pixels)
        inks = [colour for colour in pixels if gap(colour, paper, True) >= 0.8 * reach]
        ink = max(inks, key=pixels.__getitem__)
        return Scale(ink, True, 0 if ink == paper else paper, given=given)
    values = {value for mask in sample for value in mask.tally.values} - {0}
    scale = Scale(values.pop() if len(values) == 1 and min(values) > 1 else 1, given=given)
    lows, highs = [mask.tally.low for mask in sample], [mask.tally.high for mask in sample]
    return widen(scale, min(lows, default=0), max(highs, default=0))


def widen(scale: Scale, low: float, high: float) -> Scale:
    if scale.colour or scale.logits:
        return scale
    if low < -0.5:
        return Scale(1, logits=True, given=scale.given)
    return scale if high <= scale.top * 1.01 else Scale(full_scale(high, True), given=scale.given)
