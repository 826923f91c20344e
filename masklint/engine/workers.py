"""Running one function over many files: inline, on threads, on processes or on a cluster."""

import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from masklint.errors import MasklintError

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Called with what is being done, how many are done, and how many there are.
Progress = Callable[[str, int, int], None]

_BATCH_SECONDS = 0.05  # long beside the trip to a worker, and short for the progress bar
_MAX_BATCH = 512
_BATCHES_PER_WORKER = 4  # in flight, so that none waits for the slowest
#: Workers are forked on Linux. Elsewhere each has to import numpy first.
_POOL_WORTH_SECONDS = 0.1 if sys.platform == "linux" else 0.8
_THREAD_WORTH_SECONDS = 0.0002  # shorter work holds the GIL throughout
_FEW_ITEMS, _FEW_ITEMS_CAUTION = 16, 10  # a pool has to promise this much more for so few
_TIMED_ITEMS = 3  # the first call pays for imports, so the fastest of a few is taken
_SLOW_SECONDS = 0.5  # too long to be imports alone
_REMOTE_THREADS = 32


def usable_cores() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files)
            quota, period = map(int, text.split())
        except (OSError, ValueError):  # no such file, or a quota of "max"
            continue
        if quota > 0:
            cores = min(cores, math.ceil(quota / period))
    return min(cores, 61)  # Windows allows no more


def run_batch(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    # Freeing one large block makes glibc keep freed memory, instead of returning it to the
    # kernel after each mask and faulting it in again. That is a third of a decode.
    np.empty(31 << 20, np.uint8)
    with np.errstate(all="ignore"):  # values such as 1e300 overflow, and are judged all the same
        return [function(item) for item in items]


class Workers:
    """Starts a pool only when the work is worth one. Results come in the order of the items."""

    def __init__(
        self,
        jobs: int | None = None,
        executor: Executor | None = None,
        processes: bool = False,
        remote: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Processes need a `__main__` guard on some systems, so only the command line asks."""
        self._size = jobs or (_REMOTE_THREADS if remote else usable_cores())
        self._executor, self._borrowed = executor, executor is not None
        self._processes = processes and not remote
        self._remote, self._progress = remote, progress
        if self._borrowed and not jobs:
            self._size = 256  # enough batches in flight to keep a cluster busy

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._executor and not self._borrowed:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        label: str,
        on_death: Callable[[Item], Result] | None = None,
    ) -> Iterator[Result]:
        """`on_death` gives the result for an item that kills its worker every time."""
        done = 0
        for results in self._batches(function, items, on_death):
            done += len(results)
            if self._progress:
                self._progress(label, done, len(items))
            yield from results

    def _batches(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        on_death: Callable[[Item], Result] | None,
    ) -> Iterator[list[Result]]:
        done, seconds = 0, _BATCH_SECONDS / (32 if self._borrowed else 4)
        timings: deque[float] = deque(maxlen=_TIMED_ITEMS)
        while done < len(items) and not self._borrowed and not self._remote:
            started = time.perf_counter()
            results = run_batch(function, items[done : done + 1])
            timings.append(time.perf_counter() - started)
            yield results
            done += 1
            seconds = min(timings)
            settled = len(timings) == _TIMED_ITEMS or seconds > _SLOW_SECONDS
            if settled and self._is_worth_a_pool(seconds, len(items) - done, len(items)):
                break
        size = self._batch_size(seconds, len(items) - done)
        waiting = deque(items[start : start + size] for start in range(done, len(items), size))
        yield from self._on_pool(function, waiting, on_death)

    def _is_worth_a_pool(self, seconds_each: float, left: int, total: int) -> bool:
        worth = _POOL_WORTH_SECONDS * (_FEW_ITEMS_CAUTION if total <= _FEW_ITEMS else 1)
        parallel = self._size > 1 and (self._processes or seconds_each > _THREAD_WORTH_SECONDS)
        return parallel and left > 1 and seconds_each * left > worth

    def _batch_size(self, seconds_each: float, left: int) -> int:
        by_time = int(_BATCH_SECONDS / (seconds_each or 1e-9))
        return max(1, min(_MAX_BATCH, by_time, left // (_BATCHES_PER_WORKER * self._size)))

    def _on_pool(
        self,
        function: Callable[[Item], Result],
        waiting: deque[Sequence[Item]],
        on_death: Callable[[Item], Result] | None,
    ) -> Iterator[list[Result]]:
        running: deque[tuple[Sequence[Item], Future[list[Result]]]] = deque()
        try:
            while waiting or running:
                try:
                    while waiting and len(running) < _BATCHES_PER_WORKER * self._size:
                        future = self._pool().submit(run_batch, function, waiting[0])
                        running.append((waiting.popleft(), future))
                    results = running[0][1].result()
                    running.popleft()
                except BrokenExecutor:
                    self._replace_pool()
                    waiting.extendleft(batch for batch, _ in reversed(running))
                    running.clear()
                    results = [self._alone(function, item, on_death) for item in waiting.popleft()]
                yield results
        finally:
            for _, future in running:
                future.cancel()

    def _alone(
        self,
        function: Callable[[Item], Result],
        item: Item,
        on_death: Callable[[Item], Result] | None,
    ) -> Result:
        for _ in range(2):
            try:
                return self._pool().submit(run_batch, function, [item]).result()[0]
            except BrokenExecutor:
                self._replace_pool()
        if on_death is None:
            raise MasklintError("A worker keeps being killed, perhaps for memory. Try --jobs 1.")
        return on_death(item)

    def _replace_pool(self) -> None:
        if self._borrowed:
            raise MasklintError("The executor broke down. Restart it and run again.")
        self.__exit__()

    def _pool(self) -> Executor:
        if self._executor is None:
            from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

            if self._processes:
                self._executor = ProcessPoolExecutor(self._size, initializer=_follow_parent)
            else:
                self._executor = ThreadPoolExecutor(self._size)
        return self._executor


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    import multiprocessing
    import signal
    import threading

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
