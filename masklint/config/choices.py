"""The `[choices]` tables of masklint.toml: what `fix` was told for a set, kept for every clone."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from masklint.config.loading import CONFIG_NAMES, read_choices
from masklint.config.settings import Choice
from masklint.errors import MasklintError
from masklint.storage.local import Storage
from masklint.storage.paths import absolute, ancestors, is_within, join, relative

#: A setting's place in a TOML file, such as ("choices", "masks", "encoding").
Keys = tuple[str, ...]


class StoredChoice(NamedTuple):
    choice: Choice = Choice()
    #: The masklint.toml that holds it, and its key there. Empty if nothing is stored.
    source: str = ""
    key: str = ""


def choice_key(folder: str, tag: str, holder: str) -> str:
    """`tag` tells a set from others whose masks lie in the same folder."""
    return relative(join(folder, tag) if tag else folder, holder)


def find_choice(
    folder: str, tag: str, holds_masks: Callable[[str], bool], storage: Storage | None = None
) -> StoredChoice:
    """Return the nearest choice for the set whose masks lie below `folder`."""
    storage = storage or Storage()
    for holder in ancestors(folder):
        source = join(holder, CONFIG_NAMES[0])
        choices = read_choices(source, storage.open) if storage.is_file(source) else {}
        own = [choice_key(folder, tag, holder)]
        # A set's folder moves up when a second split is added.
        below = ((key, absolute(key, holder)) for key in choices if not tag)
        own += [key for key, at in below if is_within(at, folder) and holds_masks(at)]
        if key := next((key for key in own if key in choices), None):
            return StoredChoice(choices[key], source, key)
    return StoredChoice()


class ConfigFile:
    """A masklint.toml that is being edited. Its comments and layout stay as they are."""

    def __init__(self, data: bytes, path: str) -> None:
        import tomlkit

        self._windows_lines = b"\r\n" in data
        try:
            text = data.decode("utf-8-sig").replace("\r\n", "\n")
            self._document: Any = tomlkit.parse(text)
        except ValueError as error:
            raise MasklintError(f"{path} is not valid TOML: {error}. Correct it.") from None

    def get(self, keys: Keys) -> Any:
        value = self._document.unwrap()
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def set(self, keys: Keys, value: Any) -> None:
        """None removes the setting, and the tables that it leaves empty."""
        import tomlkit

        if self.get(keys) == value:
            return
        tables = [self._document]
        for key in keys[:-1]:
            if key not in tables[-1]:
                tables[-1][key] = tomlkit.table(is_super_table=len(tables) == 1)
            tables.append(tables[-1][key])
        if isinstance(value, dict):
            tables[-1][keys[-1]] = inline = tomlkit.inline_table()
            inline.update(value)
        elif value is not None:
            tables[-1][keys[-1]] = value
        else:
            for table, key in reversed(list(zip(tables, keys, strict=True))):
                del table[key]
                if table or "#" in table.as_string():  # a comment may follow it
                    break

    def update(self, settings: Iterable[tuple[Keys, Any]]) -> None:
        for keys, value in settings:
            self.set(keys, value)

    @property
    def is_empty(self) -> bool:
        return not self._document.as_string().strip()

    def to_bytes(self) -> bytes:
        text = self._document.as_string().rstrip("\n") + "\n"
        return text.replace("\n", "\r\n" if self._windows_lines else "\n").encode(errors="replace")
