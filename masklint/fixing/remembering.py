"""What a fix writes into masklint.toml: the user's choices, and settings that follow new values."""

import os
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from masklint.config.choices import ConfigFile, Keys, choice_key
from masklint.config.classes import is_table_path
from masklint.config.loading import CONFIG_NAMES
from masklint.config.settings import ENCODING_OF, Choice, Settings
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
    after: Any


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


def _following(plan: SetPlan, settings: Settings) -> dict[str, Any]:
    """Return the config's own settings in the set's new values."""
    declared, scheme, moves = plan.masks.declared, plan.masks.scheme, plan.values.moves or {}
    followed: dict[str, Any] = {}
    if declared.classes and not is_table_path(str(declared.classes)):
        names = sorted((moves.get(v, v), scheme.names.get(v, "")) for v in scheme.values)
        table = {str(new): name for new, name in names}
        followed["classes"] = table if any(table.values()) else list(dict(names))
    if declared.kind == "colours":
        followed["kind"] = "classes"
    if declared.ignore_value is not None and declared.ignore_value in moves:
        followed["ignore_value"] = moves[declared.ignore_value]
    if declared.encoding and (encoding := ENCODING_OF.get(plan.values.cleaning.foreground or 0)):
        followed["encoding"] = encoding
    return {key: value for key, value in followed.items() if key not in settings.flags}


def update_config(
    update: ConfigUpdate, path: str, key: str, masks: MaskSet, old: Choice, new: Choice
) -> ConfigUpdate:
    """Add one set's changes. A top-level setting stays, because other sets may share it."""
    config, before, after = ConfigFile(update.data, path), _table(old), _table(new)
    settings = list(update.settings)
    for name in dict.fromkeys([*before, *after]):
        chosen, declared = ("choices", key, name), ("sets", masks.name, name)
        keys = (
            declared if config.get(chosen) is None and config.get(declared) is not None else chosen
        )
        if after.get(name) not in (before.get(name), config.get(keys)):
            settings.append(Setting(masks.layout.folder, keys, config.get(keys), after.get(name)))
            config.set(keys, after.get(name))
    changed = len(settings) > len(update.settings)
    return ConfigUpdate(update.original, config.to_bytes(), settings) if changed else update


def _table(choice: Choice) -> dict[str, Any]:
    return msgspec.to_builtins(choice)
