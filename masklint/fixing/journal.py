"""The formats that `fix` stores, and reading and writing them."""

import json
from typing import TypeVar

import msgspec

from masklint.dataset.storage import Storage
from masklint.errors import MasklintError
from masklint.fixing.files import write_durably

JOURNAL_VERSION = 1


class Choice(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a user chose for the masks below one folder."""

    foreground: int | None = None
    keep_names: bool = False
    #: The last --map, so that repeating one such as 1:2,2:1 does not swap back.
    map: str | None = None
    #: The set kept its labels in alpha, which its fixed files no longer show.
    alpha_held: bool = False


class Renumbering(msgspec.Struct, frozen=True):
    """What became of the values of the masks below one folder."""

    folder: str
    colour: bool
    pairs: list[tuple[int | float, int]]


class Entry(msgspec.Struct, gc=False):
    """One replaced file. Paths are relative to the journal's root."""

    path: str
    new_path: str
    #: SHA-256 of the old and the new bytes.
    before: str
    after: str
    #: Where the old bytes lie in originals.zip, which is not compressed.
    offset: int
    size: int
    mode: int
    mtime_ns: int
    #: The target, if the file was a symbolic link.
    link: str | None = None


class Journal(msgspec.Struct):
    version: int
    #: Nanoseconds since 1970. One run has the same time in every store that it wrote to.
    time: int
    #: Relative to the folder that holds the store.
    root: str
    entries: list[Entry]
    choices_before: dict[str, Choice] = {}
    renumberings: list[Renumbering] = []


class Choices(msgspec.Struct):
    version: int
    folders: dict[str, Choice]


_Document = TypeVar("_Document", Journal, Choices)


def save_document(path: str, document: Journal | Choices) -> None:
    write_durably(path, json.dumps(msgspec.to_builtins(document)).encode())


def load_document(path: str, kind: type[_Document]) -> _Document:
    try:
        with Storage().open(path) as file:
            document = json.load(file)
        if document["version"] != JOURNAL_VERSION:
            raise MasklintError(
                f"{path} has version {document['version']}, and this masklint reads "
                f"version {JOURNAL_VERSION}. Upgrade masklint."
            )
        return msgspec.convert(document, kind)
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        RecursionError,
        msgspec.ValidationError,
    ) as error:
        raise MasklintError(
            f"{path} is damaged ({error}). Move its folder away to go on; "
            "any originals.zip in it opens with an unzip tool."
        ) from None
