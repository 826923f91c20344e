"""What a fix writes into masklint.toml: the user's choices, and settings that follow new values."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from masklint.config.choices import ConfigFile, Keys, choice_key
from masklint.config.classes import is_table_path
from masklint.config.loading import CONFIG_NAMES
from masklint.config.settings import FOREGROUNDS, Choice, Settings
from masklint.fixing.files import read_if_present, write_durably
from masklint.fixing.plan import SetPlan
from masklint.fixing.store import Store
from masklint.rules import MaskSet
from masklint.storage.paths import is_within, join, parent


class Setting(NamedTuple):
    """One value that changes in a masklint.toml, for the masks below `folder`."""

    folder: str
    keys: Keys
    before: Any


class ConfigUpdate(NamedTuple):
    #: None if there was no such file.
    original: bytes | None
    data: bytes
    settings: list[Setting]


def holder_of(root: str, sets: list[MaskSet]) -> str:
    """Loaders that list a folder of masks or images choke on any other entry in it."""
    layouts = [masks.layout for masks in sets]
    crowded = any(parent(path) == root for own in layouts for path in (*own.pairs, *own.images))
    return parent(root) if crowded and not os.path.exists(join(root, ".git")) else root


def config_path(masks: MaskSet, settings: Settings) -> str:
    """Return the masklint.toml in which a set's choices belong."""
    root = masks.layout.root
    holder = settings.root if settings.root and is_within(root, settings.root) else None
    return masks.stored.source or join(holder or holder_of(root, [masks]), CONFIG_NAMES[0])


def earlier_choice(
    masks: MaskSet, settings: Settings, backup_dir: str | None, migrate: bool
) -> Choice:
    """Return a set's choice. With `migrate`, one in a choices.json moves to masklint.toml."""
    for store in Store.above(masks.layout.root, backup_dir) if not masks.stored.source else ():
        if found := store.version_1_choice(masks.layout.folder):
            key, choice = found
            if masks.declared.encoding:  # the config outranked it
                choice = replace(choice, encoding=None)
            path = config_path(masks, settings)
            if migrate and os.access(parent(path), os.W_OK):
                config = ConfigFile(read_if_present(path) or b"", path)
                own = choice_key(masks.layout.folder, masks.tag, parent(path))
                config.update((("choices", own, name), v) for name, v in _table(choice).items())
                write_durably(path, config.to_bytes())
                store.forget_version_1_choice(key)
            return choice
    return masks.stored.choice


def new_choice(plan: SetPlan, earlier: Choice, settings: Settings) -> Choice:
    if settings.staged or plan.masks.guessed.issuperset(plan.masks.layout.pairs):
        return earlier
    chosen: dict[str, Any] = dict(plan.values.chosen)
    if "keep_names" in settings.flags and (
        settings.keep_names or earlier.keep_names or settings.source
    ):
        chosen["keep_names"] = settings.keep_names
    if plan.refused and plan.changes and plan.values.cleaning.scheme.alpha_held:
        chosen["alpha_held"] = True
    if plan.values.moves and plan.values.only is None:
        chosen |= _following(plan, settings)
    return replace(earlier, **chosen)


def _following(plan: SetPlan, settings: Settings) -> Iterator[tuple[str, Any]]:
    """The config's own settings, in the set's new values."""
    declared, scheme, moves = plan.masks.declared, plan.masks.scheme, plan.values.moves or {}
    listed = declared.classes and not (
        isinstance(declared.classes, str) and is_table_path(declared.classes)
    )
    if listed and "classes" not in settings.flags:
        names = {moves.get(value, value): scheme.names.get(value, "") for value in scheme.values}
        names = dict(sorted(names.items()))
        yield (
            "classes",
            {str(k): name for k, name in names.items()} if any(names.values()) else [*names],
        )
    if declared.kind == "colours" and "kind" not in settings.flags:
        yield "kind", "classes"
    if declared.ignore_value in moves and "ignore_value" not in settings.flags:
        yield "ignore_value", moves[declared.ignore_value or 0]
    if declared.encoding and scheme.kind == "binary":
        for encoding, foreground in FOREGROUNDS.items():
            if foreground == plan.values.cleaning.foreground != FOREGROUNDS[declared.encoding]:
                yield "encoding", encoding


def update_config(
    update: ConfigUpdate, path: str, key: str, masks: MaskSet, old: Choice, new: Choice, alone: bool
) -> ConfigUpdate:
    """Add one set's changes. `alone` says that the file's top-level settings serve no other set."""
    config, before, after = ConfigFile(update.data, path), _table(old), _table(new)
    settings = list(update.settings)
    for name in [*before, *after]:
        if before.get(name) != after.get(name):
            chosen = ("choices", key, name)
            places = [chosen, ("sets", masks.name, name), *([(name,)] if alone else [])]
            keys = next((keys for keys in places if config.get(keys) is not None), chosen)
            if (value := config.get(keys)) != after.get(name):
                settings.append(Setting(masks.layout.folder, keys, value))
                config.set(keys, after.get(name))
    changed = len(settings) > len(update.settings)
    return ConfigUpdate(update.original, config.to_bytes(), settings) if changed else update


def _table(choice: Choice) -> dict[str, Any]:
    return msgspec.to_builtins(choice)
