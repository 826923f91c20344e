"""Finding the nearest config file, and laying flags over it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import msgspec
from msgspec.structs import fields, replace

from masklint.config.classes import is_table_path
from masklint.config.settings import (
    CONFIG_VERSION,
    SCHEME_KEYS,
    Choice,
    Encoding,
    FileSettings,
    Kind,
    SetSettings,
    Settings,
)
from masklint.errors import MasklintError, unknown_name
from masklint.storage.local import Storage
from masklint.storage.paths import (
    absolute,
    ancestors,
    common_folder,
    fixed_part,
    is_url,
    is_within,
    join,
    parent,
    relative,
)
from masklint.storage.text_files import Opener, read_text

CONFIG_NAMES = ("masklint.toml", "pyproject.toml", "setup.cfg")
_LIST_KEYS = ("masks", "images", "exclude", "select", "ignore")
_DISK = Storage()
_CHOICES = {"kind": get_args(Kind), "encoding": get_args(Encoding)}


def load_settings(
    paths: Sequence[str], options: Mapping[str, Any], storage: Storage = _DISK
) -> Settings:
    """The settings for a run on `paths`. `options` are flags; None means not given."""
    given = {key: value for key, value in options.items() if value is not None and value != ()}
    named, isolated = given.pop("config", None), given.pop("isolated", False)
    settings = Settings()
    if named:
        source = absolute(named)
        settings = _from_file(source, read_section(source, storage.open, required=True) or {})
    elif not isolated:
        settings = _nearest([path for path in paths if not is_url(path)], storage)
    settings = override(settings, given)
    for patterns in (settings.masks, settings.images) if len(paths) == 1 else ():
        for index, pattern in enumerate(patterns):  # `check data --masks labels` means data/labels
            inside = absolute(relative(pattern, absolute(".")), paths[0])
            here = fixed_part(pattern)
            if not is_within(pattern, paths[0]) and (
                not os.path.exists(here) or here == absolute(".")
            ):
                patterns[index] = inside if os.path.exists(fixed_part(inside)) else pattern
    if len(paths) == 1 and "exclude" in given:
        typed = [
            p for p in override(Settings(), {"exclude": given["exclude"]}).exclude if p[0] != "*"
        ]
        settings.exclude += [absolute(relative(p, absolute(".")), paths[0]) for p in typed]
    return settings


def override(settings: Settings, given: Mapping[str, Any]) -> Settings:
    table = {key.replace("_", "-"): value for key, value in given.items()}
    table = msgspec.to_builtins(table, enc_hook=_plain_value, str_keys=True)
    flags = _convert(table, absolute("."), Settings)
    changes = {key: getattr(flags, key) for key in given}
    for key in ("ignore", "exclude"):
        changes[key] = getattr(settings, key) + getattr(flags, key)
    sets = _without_overridden(settings.sets, given)
    return replace(settings, **{"sets": sets, **changes}, flags=frozenset(given))


def _without_overridden(
    sets: Mapping[str, SetSettings], given: Mapping[str, Any]
) -> dict[str, SetSettings]:
    cleared: dict[str, Any] = {key: None for key in SCHEME_KEYS if key in given}
    if "images" in given:
        cleared["images"] = []
    return {name: replace(own, **cleared) for name, own in sets.items()}


def _plain_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise MasklintError(f"{value!r} cannot be used as a setting.")


def _nearest(paths: Sequence[str], storage: Storage) -> Settings:
    if paths:
        start = common_folder(map(storage.folder_of, paths))
        for folder in ancestors(start):
            for name in CONFIG_NAMES:
                source = join(folder, name)
                table = read_section(source, storage.open) if storage.is_file(source) else None
                if table is not None and not holds_only_choices(table):
                    return _from_file(source, table)
    return Settings()


def holds_only_choices(table: Any) -> bool:
    """Such a file was written by `fix`. It hides no other config, and marks no dataset's top."""
    return isinstance(table, dict) and set(table) == {"choices"}


def read_choices(source: str, opener: Opener) -> dict[str, Choice]:
    """The choices in a masklint.toml. They describe the data, so they hold under any config."""
    text = read_text(source, opener)
    if "choices" not in text:
        return {}
    import tomllib

    try:
        return msgspec.convert(tomllib.loads(text).get("choices", {}), dict[str, Choice])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise MasklintError(f"{source} has bad choices: {error}. Correct them.") from None


def reload_settings(settings: Settings) -> Settings:
    """Return the same run's settings, after its config file has been edited."""
    if not settings.source:
        return settings
    fresh = _from_file(
        settings.source, read_section(settings.source, _DISK.open, required=True) or {}
    )
    given = {key: getattr(settings, key) for key in settings.flags}
    sets = _without_overridden(fresh.sets, given)
    return replace(fresh, **{"sets": sets, **given}, flags=settings.flags)


def read_section(source: str, opener: Opener, required: bool = False) -> dict[str, Any] | None:
    """Return masklint's section of a config file, if it has one."""
    shared = source.endswith(("pyproject.toml", ".cfg"))
    if shared and not required:
        with opener(source) as file:
            if b"masklint" not in file.read():  # another tool's file is not ours to judge
                return None
    text = read_text(source, opener)
    table = (
        _parse_ini(text, source) if source.lower().endswith(".cfg") else _parse_toml(text, source)
    )
    if table is None and required:
        raise MasklintError(f"{source} has no masklint section. `masklint init` writes a config.")
    return table


def _parse_toml(text: str, source: str) -> dict[str, Any] | None:
    import tomllib

    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise MasklintError(
            f"{source} is not valid TOML: {error}. Quote text, and write paths with `/`."
        ) from None
    tools = table.get("tool")
    if isinstance(tools, dict) and "masklint" in tools:
        return tools["masklint"]
    return None if source.endswith("pyproject.toml") else table.get("masklint", table)


def _parse_ini(text: str, source: str) -> dict[str, Any] | None:
    import configparser

    parser = configparser.ConfigParser(
        interpolation=None, delimiters="=", inline_comment_prefixes=(";", "# ")
    )
    parser.optionxform = str  # type: ignore[assignment,method-assign]  # keys may be paths
    try:
        parser.read_string(text, source)
    except configparser.Error as error:
        raise MasklintError(f"{source} is not a valid INI file: {error}") from None
    sections: dict[str, Any] = {}
    for section in parser.sections():
        if section.split(".")[0] == "masklint":
            table = sections
            for key in section.split(".", 2):
                table = table.setdefault(key, {})
                if not isinstance(table, dict):
                    raise MasklintError(f"{source} has '{key}' as a key and a section. Drop one.")
            table.update({key: text.strip("\"'") for key, text in parser[section].items()})
    return sections.get("masklint")


def _from_file(source: str, table: dict[str, Any]) -> Settings:
    try:
        if isinstance(table, dict) and str(table.get("version", 1)) != str(CONFIG_VERSION):
            raise MasklintError(
                f"This masklint reads config version {CONFIG_VERSION}, not {table['version']}. "
                "Upgrade masklint."
            )
        return replace(_convert(table, parent(source), FileSettings), source=source)
    except MasklintError as error:
        raise MasklintError(f"{source}: {error}") from None


def _convert(table: Any, base: str, allowed: type[SetSettings]) -> Settings:
    try:
        settings = msgspec.convert(_normalise(table, allowed), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise MasklintError(
            f"Bad setting: {str(error).replace('$.', '')}. See `masklint check --help`."
        ) from None
    for own in (settings, *settings.sets.values()):
        own.masks = [_path(pattern, base) for pattern in own.masks]
        own.images = [_path(pattern, base) for pattern in own.images]
        if isinstance(own.classes, str) and is_table_path(own.classes):
            own.classes = _path(own.classes, base)
    settings.pairs = settings.pairs and _path(settings.pairs, base)
    settings.splits = {name: _path(path, base) for name, path in settings.splits.items()}
    settings.exclude = [_anywhere(pattern, base) for pattern in settings.exclude]
    settings.per_path_ignores = {
        _anywhere(pattern, base): rules for pattern, rules in settings.per_path_ignores.items()
    }
    return settings


def _normalise(table: Any, allowed: type[SetSettings]) -> Any:
    """Check the keys, and turn the plain strings of INI files and flags into lists."""
    if not isinstance(table, dict):
        return table
    known = {field.encode_name for field in fields(allowed)}
    result = {}
    for written, value in table.items():
        key = written.lower().replace("_", "-")
        if key not in known:
            raise unknown_name("setting", written, known)
        if key in _LIST_KEYS:
            value = _as_list(value, commas=key in ("select", "ignore"))
        elif key == "sets" and isinstance(value, dict):
            value = {name: _normalise(own, SetSettings) for name, own in value.items()}
        elif key == "per-path-ignores" and isinstance(value, dict):
            value = {pattern: _as_list(rules, commas=True) for pattern, rules in value.items()}
        elif key in _CHOICES and isinstance(value, str):
            value = value.lower().replace("colors", "colours")
            if value not in _CHOICES[key]:
                raise unknown_name(key, value, _CHOICES[key])
        elif key == "classes" and value == "":
            raise MasklintError("classes is empty. In setup.cfg, a leading # starts a comment.")
        result[key] = value
    return result


def _as_list(value: Any, commas: bool) -> Any:
    if isinstance(value, str):
        value = value.replace(",", "\n").splitlines() if not os.path.exists(value) else [value]
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        return value
    items = [part for item in value for part in (item.split(",") if commas else [item])]
    return [item.strip() for item in items if item.strip()]


def _path(written: str, base: str) -> str:
    return absolute(written.replace("\\", "/"), base)


def _anywhere(pattern: str, base: str) -> str:
    """As in .gitignore, a pattern with no slash matches at any depth."""
    bare = pattern.replace("\\", "/").rstrip("/")
    return _path(bare, base) if "/" in bare else f"**/{bare}"
