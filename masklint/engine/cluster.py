"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from masklint.errors import MasklintError, import_extra


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    distributed = import_extra("distributed", "distributed")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MasklintError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check --scheduler."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
            yield client.get_executor(pure=False)
        except TimeoutError:
            raise MasklintError(f"The scheduler at {address} has no workers. Start one.") from None
        except distributed.KilledWorker as error:
            raise MasklintError(
                f"Some files keep killing Dask workers ({error}). Give the workers more memory."
            ) from None
