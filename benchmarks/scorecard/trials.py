"""What every part of the scorecard needs: seeds, scratch folders and copies of real samples."""

import contextlib
import json
import shutil
import tempfile
import zlib
from pathlib import Path

import numpy as np


class Summable:
    """A dataclass of counts and lists that adds up field by field."""

    def __add__(self, other):
        return type(self)(*(own + vars(other)[name] for name, own in vars(self).items()))


def seeded(*parts):
    return np.random.default_rng(zlib.crc32(repr(parts).encode()))


@contextlib.contextmanager
def scratch():
    # `fix` reads the code of the working directory, which is no part of a trial.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        (data := Path(folder, "data")).mkdir()
        yield data


@contextlib.contextmanager
def copy_of(source):
    with scratch() as data:
        shutil.copytree(source, data, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder in (data, *data.rglob("*")):
            folder.chmod(0o755)
        yield data


def corpus_samples(corpus):
    return json.loads((corpus / "expected.json").read_text())
