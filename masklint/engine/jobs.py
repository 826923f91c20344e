"""What workers do to one file. Each job returns a packed record, or says why it cannot."""

import hashlib
import io
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct, msgpack
from msgspec.structs import replace

from masklint.engine.registry import crashed
from masklint.errors import UnreadableError
from masklint.formats.reading import read_header, read_raster
from masklint.measure.mask import Mask, Record
from masklint.measure.picture import Picture
from masklint.rules import ImageFile, Rule
from masklint.storage.local import Storage

_CHECKSUM_BYTES = 1024


class DeepRecord(Struct, array_like=True):
    image: dict[str, Any]
    #: One entry per mask, in the order asked for.
    pairs: list[dict[str, Any]]


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a measure must be made of numbers, text, lists and dicts, not {type(value)}")


_encode = msgpack.Encoder(enc_hook=_plain).encode


def explain_failure(path: str, error: OSError | MemoryError | UnreadableError) -> str:
    if isinstance(error, MemoryError):
        return "it does not fit in memory. Try --jobs 1, or cut it into tiles"
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        if os.path.islink(path):
            return "it is a link to a file that does not exist. Restore that file (`dvc pull`?)"
        return "it is no longer there. Restore it, or run again"
    if isinstance(error, PermissionError):
        return "permission denied. Make it readable"
    return f"{error.strerror or error}. Replace it with the real file"


def attempt(job: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes | str:
    """The job's record, packed. Text instead says why the file cannot be read."""
    try:
        return _encode(job(*arguments))
    except (OSError, MemoryError, UnreadableError) as error:
        return explain_failure(arguments[0], error)


def measure_with(
    rules: Sequence[Rule], method: str, path: str, *subjects: object
) -> dict[str, Any]:
    measures = {}
    for rule in rules:
        try:
            if (value := getattr(rule, method)(*subjects)) is not None:
                _encode(value)
                measures[rule.name] = value
        except MemoryError:
            raise
        except Exception as error:
            raise crashed(rule, error, path) from error
    return measures


@dataclass(frozen=True)
class Jobs:
    """Travels to the workers with each batch, so that they need no set-up."""

    storage: Storage
    max_pixels: int
    mask_rules: Sequence[Rule] = ()
    image_rules: Sequence[Rule] = ()
    pair_rules: Sequence[Rule] = ()

    def read_mask(self, path: str) -> Mask:
        with self.storage.open(path) as file:
            return Mask(read_raster(file, self.max_pixels))

    def mask(self, path: str) -> Record:
        mask = self.read_mask(path)
        try:
            record = mask.record()
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise UnreadableError(
                f"its values could not be analysed ({error}). Please report that, with the file"
            ) from None
        return replace(record, measures=measure_with(self.mask_rules, "measure", path, mask))

    def header(self, path: str) -> ImageFile:
        with self.storage.peek(path) as file:
            header = read_header(file)
            size = file.seek(0, io.SEEK_END)
            file.seek(size // 2)
            return ImageFile(header, size, zlib.crc32(file.read(_CHECKSUM_BYTES)))

    def digest(self, path: str) -> str:
        with self.storage.open(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]  # type: ignore[call-overload]

    def deep(self, path: str, *masks: str) -> DeepRecord:
        with self.storage.open(path) as file:
            image = Picture(file, self.max_pixels)
        pairs = []
        for mask in masks:
            try:
                pairs.append(
                    measure_with(self.pair_rules, "measure_pair", mask, image, self.read_mask(mask))
                )
            except (
                OSError,
                UnreadableError,
            ):  # changed since it was measured: not the image's fault
                pairs.append({})
        return DeepRecord(measure_with(self.image_rules, "measure_image", path, image), pairs)
