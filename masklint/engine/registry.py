"""Finding the rules, and choosing among them."""

import os
import pkgutil
import traceback
from collections.abc import Iterable
from importlib import import_module
from importlib.metadata import entry_points
from types import ModuleType

import msgspec

from masklint.config.settings import Settings
from masklint.engine.plugin_files import file_of, import_file
from masklint.errors import MasklintError, unknown_name
from masklint.rules import Rule, builtin

ENTRY_POINT = "masklint.rules"
#: A rule, or the path of a Python file of rules.
Plugin = type[Rule] | str | os.PathLike[str]


def available_rules(plugins: Iterable[Plugin] = ()) -> dict[str, type[Rule]]:
    """Return the built-in rules, the installed ones and those of `plugins`, by name."""
    modules = pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}.")
    rules = {
        rule.name: rule for module in modules for rule in _defined_in(import_module(module.name))
    }
    _add_installed(rules)
    rules = dict(sorted(rules.items()))
    for plugin in plugins:
        if isinstance(plugin, str | os.PathLike):
            _add_file(rules, os.fspath(plugin))
        else:
            rules[plugin.name] = plugin
    return rules


def _defined_in(module: ModuleType) -> list[type[Rule]]:
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Rule)
        and value.__module__ == module.__name__
    ]


def _add_installed(rules: dict[str, type[Rule]]) -> None:
    for point in entry_points(group=ENTRY_POINT):
        try:
            rule = point.load()
            if not (isinstance(rule, type) and issubclass(rule, Rule)):
                raise TypeError("it is not a subclass of masklint.rules.Rule")
            if rules.setdefault(rule.name, rule) is not rule:
                raise TypeError(f"another rule is already named {rule.name}")
        except Exception as error:
            raise MasklintError(
                f"The plugin '{point.name}' ({point.value}) failed to load: "
                f"{type(error).__name__}: {error}. Repair or uninstall it."
            ) from error


def _add_file(rules: dict[str, type[Rule]], path: str) -> None:
    classes = _defined_in(_load_file(path))
    if not classes:
        raise MasklintError(
            f"The plugin {path} holds no rule. Define a subclass of masklint.rules.Rule in it."
        )
    for rule in classes:
        name = getattr(rule, "name", None)
        if name is None and rule.__subclasses__():  # a base that other rules share
            continue
        if not name or not isinstance(name, str):
            raise MasklintError(
                f'The rule {rule.__name__} in {path} has no name. Give it one: name = "my-rule".'
            )
        if rules.setdefault(name, rule) is not rule:
            raise MasklintError(
                f"Another rule is already named {name}. Give {rule.__name__} in {path} a new name."
            )


def _load_file(path: str) -> ModuleType:
    if not os.path.isfile(path):
        fault = "is not a file" if os.path.exists(path) else "does not exist"
        raise MasklintError(f"The plugin {path} {fault}. Give --plugin the path of a Python file.")
    try:
        return import_file(path)
    except (Exception, SystemExit) as error:
        lines = [
            line
            for frame, line in traceback.walk_tb(error.__traceback__)
            if file_of(frame.f_globals.get("__name__", ""))
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise MasklintError(
            f"The plugin {path} failed to load{where}: {type(error).__name__}: {error}. "
            "Repair it, or leave it out."
        ) from error


def choose_rules(settings: Settings, extra: Iterable[Plugin] = ()) -> list[Rule]:
    known = available_rules(extra)
    _refuse_unknown_names(settings, known)
    selected = known if not settings.select or "all" in settings.select else settings.select
    rules = []
    for name, kind in known.items():
        if name in selected and name not in settings.ignore:
            if kind.deep and not settings.deep:
                if name in settings.select:
                    raise MasklintError(f"{name} has to decode the images. Add --deep.")
                continue
            rule = kind(_options(kind, settings.rules.get(name, {})))
            rule.severity = settings.levels.get(name, rule.severity)
            rules.append(rule)
    return rules


def _refuse_unknown_names(settings: Settings, known: dict[str, type[Rule]]) -> None:
    ignored = [name for names in settings.per_path_ignores.values() for name in names]
    for name in (*settings.select, *settings.ignore, *settings.levels, *settings.rules, *ignored):
        if name not in known and name != "all":
            raise unknown_rule(name, known)


def unknown_rule(name: str, known: Iterable[str]) -> MasklintError:
    return MasklintError(
        f"{unknown_name('rule', name, known)} A rule from a file needs --plugin FILE."
    )


def _options(rule: type[Rule], given: dict[str, object]) -> dict[str, object]:
    options = {}
    for key, value in given.items():
        if not rule.defaults:
            raise MasklintError(f"The rule {rule.name} has no options. Remove '{key}'.")
        if key not in rule.defaults:
            raise unknown_name(f"option of {rule.name}", key, rule.defaults)
        try:
            options[key] = msgspec.convert(value, type(rule.defaults[key]), strict=False)
        except msgspec.ValidationError as error:
            raise MasklintError(f"Bad value for {rule.name}'s option '{key}': {error}.") from None
    return options


def crashed(rule: Rule, error: Exception, where: str = "") -> MasklintError:
    module = type(rule).__module__
    origin = file_of(module) or module
    return MasklintError(
        f"The rule '{rule.name}' ({origin}) crashed{where and ' on ' + where}: "
        f"{type(error).__name__}: {error}. Report it to its authors, "
        f"and go on with --ignore {rule.name}."
    )
