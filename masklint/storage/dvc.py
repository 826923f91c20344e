"""What DVC's pointer files say of the data that they stand for."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from masklint.errors import MasklintError
from masklint.storage.paths import absolute, ancestors, is_url, join, name_of, parent
from masklint.storage.text_files import Opener, read_text


class Output(NamedTuple):
    path: str
    checksum: str = ""
    size: int | None = None

    @property
    def may_be_folder(self) -> bool:
        return not self.checksum or self.checksum.endswith(".dir")


class _Out(msgspec.Struct):
    path: str
    md5: str | int | float | None = None  # YAML may take a checksum for a number
    size: int | None = None


class _Stage(msgspec.Struct):
    """A `.dvc` file is one stage. `dvc.lock` and `dvc.yaml` hold several."""

    wdir: str = "."
    outs: list[_Out] = []


class _Lock(msgspec.Struct):
    stages: dict[str, _Stage] = {}


class _Definition(msgspec.Struct):
    wdir: str = "."
    do: "_Definition | None" = None


class _Pipeline(msgspec.Struct):
    stages: dict[str, _Definition] = {}


def is_pointer(path: str) -> bool:
    return path.endswith((".dvc", "/dvc.lock")) and name_of(path) != ".dvc"


def read_outputs(path: str, opener: Opener, pipeline_opener: Opener) -> set[Output]:
    """Return a pointer file's outputs. If it names none, its own name and place are the guess."""
    outputs = set()
    with contextlib.suppress(MasklintError, msgspec.DecodeError):
        for stage in _stages(path, read_text(path, opener), pipeline_opener):
            folder = absolute(stage.wdir, parent(path))
            outputs |= {
                Output(absolute(out.path, folder), str(out.md5 or ""), out.size)
                for out in stage.outs
                if not is_url(out.path)
            }
    return outputs or {Output(path.removesuffix(".dvc") if path.endswith(".dvc") else parent(path))}


def _stages(path: str, text: str, opener: Opener) -> Iterator[_Stage]:
    if path.endswith(".dvc"):
        yield msgspec.yaml.decode(text, type=_Stage)
        return
    # The lock's paths start from each stage's folder, which only the pipeline states.
    pipeline = _Pipeline()
    with contextlib.suppress(MasklintError, msgspec.DecodeError):
        source = read_text(join(parent(path), "dvc.yaml"), opener)
        pipeline = msgspec.yaml.decode(source, type=_Pipeline)
    for name, stage in msgspec.yaml.decode(text, type=_Lock).stages.items():
        defined = pipeline.stages.get(name.partition("@")[0], _Definition())
        yield _Stage((defined.do or defined).wdir, stage.outs)


def mismatch(output: Output) -> str | None:
    """Return why the disk does not hold the recorded data. It goes by size: hashing is slow."""
    if not os.path.exists(output.path):
        return "its data has not been pulled. Run `dvc pull`"
    if output.size is None:
        return None
    files = [join(at, name) for at, _, names in os.walk(output.path) for name in names]
    size = sum(map(os.path.getsize, filter(os.path.isfile, files or [output.path])))
    if size == output.size or (size > output.size and _ignores_files(output.path)):
        return None
    return (
        "the disk does not hold the data that DVC has recorded. "
        "Run `dvc commit` to record what is there, or `dvc pull` to fetch it"
    )


def _ignores_files(path: str) -> bool:
    """Whether a `.dvcignore` may keep some of the folder's files out of the record."""
    sources = filter(os.path.isfile, (join(at, ".dvcignore") for at in ancestors(path)))
    lines = (line.strip() for source in sources for line in read_text(source).splitlines())
    return any(line and not line.startswith("#") for line in lines)
