"""Getting items out of any kind of dataset, the same ones in every run."""

import contextlib
import itertools
import random
import sys
from collections.abc import Callable, Iterator, Sequence, Sized
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from masklint.engine.user_code import describe_error

#: Items are taken in runs of neighbours, among which a mask that is off by one finds its image.
_RUN = 4
#: A sampler may be endless.
_MAX_BATCHES = 50_000
_SEED = 0


class Fetched(NamedTuple):
    #: The index of the item, or of each item that was collated into it.
    indices: Sequence[int]
    value: Any = None
    #: What the loader raised instead.
    error: str = ""


class Fetcher:
    """Iterating over it gives the same items again, unless the dataset can be read only once."""

    def __init__(self, dataset: Any, limit: int) -> None:
        self._dataset, self._limit = dataset, limit
        self.is_batched = getattr(dataset, "batch_sampler", None) is not None
        collate = getattr(getattr(dataset, "collate_fn", None), "__name__", "")
        #: torch's own collate function always stacks. Another may leave the samples in lists.
        self.may_list_samples = self.is_batched and collate != "default_collate"
        self.is_repeatable = not isinstance(dataset, Iterator)
        self._batches = _batches_of(dataset)
        #: How many items it has, if it says.
        self.length: int | None = None
        if self._batches is not None:
            self.length = sum(map(len, self._batches))
        elif _is_indexed(dataset):
            self.length = len(dataset)

    def __iter__(self) -> Iterator[Fetched]:
        if self._batches is not None:
            for at in _order(len(self._batches), self._limit, run=1):
                yield from self._collated(self._batches[at])
        elif self.length is not None:
            for index in _order(self.length, self._limit, _RUN):
                yield _attempt([index], partial(self._dataset.__getitem__, index))
        else:
            yield from itertools.islice(self._iterated(), self._limit)

    def batch_size(self, fetched: Fetched) -> int:
        """Return how many samples went into a batch. Of a stream, only the most is known."""
        if self._batches is not None:
            return len(fetched.indices)
        return getattr(self._dataset, "batch_size", None) or 0

    def _collated(self, indices: Sequence[int]) -> Iterator[Fetched]:
        """Do a DataLoader's work here, so that each sample and each crash keeps its index."""
        get = self._dataset.dataset.__getitem__
        items = [_attempt([index], partial(get, index)) for index in indices]
        yield from (item for item in items if item.error)
        if sound := [item for item in items if not item.error]:
            collate = partial(self._dataset.collate_fn, [item.value for item in sound])
            yield _attempt([item.indices[0] for item in sound], collate)

    def _iterated(self) -> Iterator[Fetched]:
        index = 0
        try:
            for value in self._dataset:
                yield Fetched([index], value)
                index += 1
        except (Exception, SystemExit) as error:
            yield Fetched([index], error=describe_error(error))


def _attempt(indices: Sequence[int], get: Callable[[], Any]) -> Fetched:
    try:
        return Fetched(indices, get())
    except (Exception, SystemExit) as error:
        return Fetched(indices, error=describe_error(error))


def _is_indexed(dataset: Any) -> bool:
    # torch's IterableDataset inherits a `__getitem__` that only raises.
    streams = any(kind.__name__ == "IterableDataset" for kind in type(dataset).__mro__)
    return hasattr(dataset, "__getitem__") and isinstance(dataset, Sized) and not streams


def _batches_of(loader: Any) -> list[list[int]] | None:
    """Return the indices of each batch, if this is a DataLoader that does nothing but collate."""
    iterate = getattr(type(loader), "__iter__", None)
    if not getattr(iterate, "__module__", "").startswith("torch.utils.data.dataloader"):
        return None
    needs_workers = loader.num_workers and loader.worker_init_fn
    if needs_workers or loader.batch_sampler is None or not _is_indexed(loader.dataset):
        return None
    batches = [list(batch) for batch in itertools.islice(loader.batch_sampler, _MAX_BATCHES)]
    if not all(isinstance(index, int | np.integer) for batch in batches for index in batch):
        return None
    return [list(map(int, batch)) for batch in batches]


def _order(length: int, limit: int, run: int) -> list[int]:
    """Return at most `limit` indices: both ends first, where off-by-one errors lie."""
    starts = range(0, length, run)
    others = random.Random(_SEED).sample(starts, min(len(starts), limit))
    chosen = dict.fromkeys([*starts[:1], *starts[-1:], *others])
    return [index for start in chosen for index in range(start, min(start + run, length))][:limit]


@contextlib.contextmanager
def seeded() -> Iterator[None]:
    """Make augmentation repeat from run to run, and then give a notebook its own state back."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(_SEED)
        np.random.seed(_SEED)
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(_SEED)
        yield
