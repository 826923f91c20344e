"""Taking a sample of a loader's items, as a source that the rules can read."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from masklint.discovery.vocabulary import words
from masklint.engine.user_code import explained, quietly
from masklint.errors import MasklintError
from masklint.loaders.fetching import Fetched, Fetcher, seeded
from masklint.loaders.fields import Field, Roles, choose_roles, fields_of
from masklint.loaders.unstacking import unstack
from masklint.sources.axes import pair_axes
from masklint.sources.memory import ArraySample, Member, MemorySource, to_rasters
from masklint.wording import count, some

#: The image and the mask are told apart on this many items.
_ITEMS_FOR_ROLES = 6
#: While every mask is empty, the search for foreground goes on to this many times the sample.
_SEARCH_FACTOR = 8
_MAX_BYTES = 2**30
#: How many samples are drawn a second time, to see what the augmentation does.
_REPEATS = 24


@dataclass
class Draw:
    """What a loader gave."""

    source: MemorySource
    length: int | None
    roles: Roles | None = None
    #: The shape and type of the first image and of its mask, in words.
    forms: tuple[str, str] = ("", "")
    #: The masks are PIL images, which some later step has still to convert.
    is_unconverted: bool = False
    crashes: dict[Member, str] = field(default_factory=dict)
    #: Samples of the source as they came out another time.
    repeats: list[tuple[Member, ArraySample]] = field(default_factory=list)
    #: How many masks were seen, with those that the search for foreground passed over.
    seen: int = 0
    notes: list[str] = field(default_factory=list)


class _Item(NamedTuple):
    fetched: Fetched
    fields: dict[str, Field]
    is_stacked: bool = False
    #: Its place in a batch that was left in lists, if that is all it is known by.
    part: int | None = None


def draw_samples(dataset: Any, name: str, number: int) -> Draw:
    with quietly(), seeded():
        with explained(f"Cannot count the items of {name}"):
            fetcher = Fetcher(dataset, _SEARCH_FACTOR * number)
        draw = Draw(MemorySource(name), fetcher.length)
        items = _items(fetcher, draw.crashes, number)
        if first := list(itertools.islice(items, min(number, _ITEMS_FOR_ROLES))):
            roles = _settle_roles(draw, first, dataset)
            _fill(draw, itertools.chain(first, items), roles, number)
            if fetcher.is_repeatable:
                draw.repeats = list(itertools.islice(_repeats(draw, fetcher, roles), _REPEATS))
    draw.source.samples = dict(sorted(draw.source.samples.items(), key=lambda own: own[0].item))
    return draw


def _items(fetcher: Fetcher, crashes: dict[Member, str], most_crashes: int) -> Iterator[_Item]:
    for fetched in fetcher:
        if fetched.value is not None:
            yield from _split(fetched, fetcher)
            continue
        crashes[Member(fetched.indices[0])] = fetched.error or "it is None"
        if len(crashes) >= most_crashes:
            return


def _split(fetched: Fetched, fetcher: Fetcher) -> Iterator[_Item]:
    """Yield the item, or each of its samples if it is a batch that was left in lists."""
    listed = unstack(fetched.value, fetcher.batch_size(fetched)) if fetcher.may_list_samples else []
    if not listed:
        yield _Item(fetched, fields_of(fetched.value), fetcher.is_batched)
    for at, fields in enumerate(listed):
        if len(listed) == len(fetched.indices):
            yield _Item(fetched._replace(indices=[fetched.indices[at]]), fields)
        else:
            yield _Item(fetched._replace(indices=fetched.indices[:1]), fields, part=at)


def _settle_roles(draw: Draw, first: list[_Item], dataset: Any) -> Roles:
    draw.roles = roles = choose_roles([item.fields for item in first])
    if roles is None:
        held = [f"{name} is {_form(own)}" for name, own in first[0].fields.items()]
        kind = type(first[0].fetched.value).__name__
        raise MasklintError(
            f"The items of {draw.source.name} do not hold an image and a mask: "
            f"{some(held) or f'the first is of type {kind}, and holds no array'}. "
            "Name a dataset whose items are tuples or dicts of both, or zip(images, masks)."
        )
    image, mask = (
        next(item.fields[name] for item in first if name in item.fields) for name in roles[:2]
    )
    draw.forms, draw.is_unconverted = (_form(image), _form(mask)), mask.is_pil
    kind = type(getattr(dataset, "dataset", dataset)).__name__
    draw.source.words = frozenset(
        words(f"{kind} {draw.source.name.partition('(')[0]} {roles.mask}")
    )
    return roles


def _form(own: Field) -> str:
    return f"{'a PIL image of ' * own.is_pil}{own.array.dtype} {own.array.shape}"


def _fill(draw: Draw, items: Iterator[_Item], roles: Roles, number: int) -> None:
    samples, size, lacking, has_foreground = draw.source.samples, 0, 0, False
    for item in items:
        own = _samples(item, roles)
        lacking += not own
        for member, sample in own.items():
            draw.seen += 1
            marked = sample.has_foreground
            if (len(samples) < number and size < _MAX_BYTES) or (marked and not has_foreground):
                samples[member] = sample
                size += sum(raster.pixels.nbytes for raster in sample if raster)
            has_foreground |= marked
        is_full = len(samples) >= number or size >= _MAX_BYTES
        if is_full and (has_foreground or draw.seen >= _SEARCH_FACTOR * len(samples)):
            break
    if size >= _MAX_BYTES:
        draw.notes.append(f"The items are large, so only {len(samples):,} were kept in memory.")
    if lacking:
        draw.notes.append(f"{count(lacking, 'item')} without {roles.mask} went unchecked.")


def _samples(item: _Item, roles: Roles) -> dict[Member, ArraySample]:
    if roles.image not in item.fields or roles.mask not in item.fields:
        return {}
    image, mask = item.fields[roles.image].array, item.fields[roles.mask].array
    indices = item.fetched.indices
    stacked = item.is_stacked and image.shape[0] == mask.shape[0] and min(image.ndim, mask.ndim) > 2
    image_axes, mask_axes = pair_axes(image.shape, mask.shape, stacked)
    pairs = list(map(ArraySample, to_rasters(mask, mask_axes), to_rasters(image, image_axes)))
    if item.part is None and len(pairs) in (1, len(indices)):
        return {Member(index): pair for index, pair in zip(indices, pairs, strict=False)}
    first = (item.part or 0) * len(pairs)
    return {Member(indices[0], part): pair for part, pair in enumerate(pairs, first)}


def _repeats(draw: Draw, fetcher: Fetcher, roles: Roles) -> Iterator[tuple[Member, ArraySample]]:
    """Yield the samples again. A tiny dataset is gone through several times."""
    known = draw.source.samples
    for _ in range(_REPEATS // max(1, len(known)) + 1):
        items = _items(fetcher, {}, len(draw.crashes) + 1)
        again = (own for item in items for own in _samples(item, roles).items())
        for member, sample in itertools.islice(again, len(known)):
            if member in known:
                yield member, sample
