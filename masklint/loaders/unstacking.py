"""The samples of a batch that its collate function left in lists."""

from collections.abc import Mapping, Sequence
from typing import Any

from masklint.loaders.fields import Field, bits_of, fields_of, is_array

Fields = dict[str, Field]
#: An image and a mask.
_MIN_FIELDS = 2


def unstack(batch: Any, size: int) -> list[Fields]:
    """Return the fields of each sample, or nothing if the batch is stacked.

    `size` is how many samples are expected. A last batch may have fewer.
    """
    rows = batch if isinstance(batch, list | tuple) else []
    readings = [[fields_of(own) for own in samples] for samples in (rows, _by_column(batch))]
    whole = [own for own in readings if own and min(map(len, own)) >= _MIN_FIELDS]
    # Two pairs read as well either way. In the right way, each field is alike in both samples.
    return min(whole, key=lambda own: (len(own) != size, _unlikeness(own)), default=[])


def _by_column(batch: Any) -> list[Any]:
    """Return the samples of a batch with a list or a stack for each field, as `zip(*b)` gives."""
    if isinstance(batch, Mapping):
        columns = dict(batch)
    elif isinstance(batch, list | tuple):
        columns = dict(enumerate(batch))
    else:
        return []
    columns = {key: own for key, own in columns.items() if fields_of(own)}
    lists = [own for own in columns.values() if isinstance(own, list | tuple)]
    stacks = [own for own in columns.values() if is_array(own)]
    sizes = {len(own) for own in (*lists, *stacks)}
    if not lists or len(sizes) > 1 or len(lists) + len(stacks) < len(columns):
        return []
    (size,) = sizes
    # Deep supervision lists a whole stack of masks for each scale.
    listed = (field.array for own in lists for field in fields_of(own).values())
    if stacks and size > 1 and all(len(array) == size for array in listed):
        return []
    return [{key: own[at] for key, own in columns.items()} for at in range(size)]


def _unlikeness(samples: Sequence[Fields]) -> tuple[int, float]:
    one, other = samples[0], samples[-1]
    shared = [name for name in one if name in other]
    gap = sum(abs(bits_of(one[name].array) - bits_of(other[name].array)) for name in shared)
    return len(one.keys() ^ other.keys()), gap / max(1, len(shared))
