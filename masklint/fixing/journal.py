"""The formats that `fix` stores, and reading and writing them."""

import json
from typing import Any, Literal, TypeVar

import msgspec

from masklint.config.settings import ENCODING_OF, Choice
from masklint.errors import MasklintError
from masklint.fixing.files import write_durably
from masklint.storage.local import Storage

JOURNAL_VERSION = 2
Role = Literal["mask", "list", "table", "config"]


class Version1Choice(msgspec.Struct, frozen=True, omit_defaults=True):
    """An entry of choices.json, which is read only to move it to masklint.toml."""

    foreground: int | None = None
    keep_names: bool = False
    map: str | None = None
    alpha_held: bool = False

    def migrated(self) -> Choice:
        encoding = ENCODING_OF.get(self.foreground or 0)
        return Choice(encoding, self.keep_names or None, self.map, alpha_held=self.alpha_held)


class Renumbering(msgspec.Struct, frozen=True):
    """What became of the values of the masks below one folder."""

    folder: str
    colour: bool
    pairs: list[tuple[int | float, int]]
    #: It brought later files into line with an earlier renumbering.
    later: bool = False


class ChangedSetting(msgspec.Struct, frozen=True):
    """A value in a masklint.toml, and the folder of the masks that it was changed for."""

    file: str
    folder: str
    keys: list[str]
    #: None stands for no such setting.
    before: Any
    after: Any


class Entry(msgspec.Struct, gc=False, omit_defaults=True):
    """One replaced file. Paths are relative to the journal's root."""

    path: str
    new_path: str
    #: SHA-256 of the old and the new bytes. The first is empty if the file is new.
    before: str
    after: str
    #: Where the old bytes lie in originals.zip, which is not compressed.
    offset: int
    size: int
    mode: int
    mtime_ns: int
    #: The target, if the file was a symbolic link.
    link: str | None = None
    role: Role = "mask"
    #: For a class table: the folders of the masks that it describes.
    follows: list[str] = []
    #: An undo has had to leave it as it is.
    left: bool = False


class Journal(msgspec.Struct):
    version: int
    #: Nanoseconds since 1970. One run has the same time in every store that it wrote to.
    time: int
    #: Relative to the folder that holds the store.
    root: str
    entries: list[Entry]
    renumberings: list[Renumbering] = []
    settings: list[ChangedSetting] = []
    #: Only in a run of version 1: choices.json as it was before.
    choices_before: dict[str, Version1Choice] | None = None


class Choices(msgspec.Struct):
    version: int
    folders: dict[str, Version1Choice]


_Document = TypeVar("_Document", Journal, Choices)


def save_document(path: str, document: Journal | Choices) -> None:
    write_durably(path, json.dumps(msgspec.to_builtins(document)).encode())


def load_document(path: str, kind: type[_Document]) -> _Document:
    try:
        with Storage().open(path) as file:
            document = json.load(file)
        if document["version"] not in range(1, JOURNAL_VERSION + 1):
            raise MasklintError(
                f"{path} has version {document['version']}, and this masklint reads "
                f"up to version {JOURNAL_VERSION}. Upgrade masklint."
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
