"""Finding the rules, and choosing among them."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from importlib.metadata import entry_points

import msgspec

from masklint.config.settings import Settings
from masklint.errors import MasklintError, unknown_name
from masklint.rules import Rule, builtin

ENTRY_POINT = "masklint.rules"


def available_rules() -> dict[str, type[Rule]]:
    """Built-in and installed rules, by name."""
    found: dict[str, type[Rule]] = {}
    for module in pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, Rule) and value is not Rule:
                found[value.name] = value
    for point in entry_points(group=ENTRY_POINT):
        try:
            rule = point.load()
            if not (isinstance(rule, type) and issubclass(rule, Rule)):
                raise TypeError("it is not a subclass of masklint.rules.Rule")
            if found.setdefault(rule.name, rule) is not rule:
                raise TypeError(f"another rule is already named {rule.name}")
        except Exception as error:
            raise MasklintError(
                f"The plugin '{point.name}' ({point.value}) failed to load: "
                f"{type(error).__name__}: {error}. Repair or uninstall it."
            ) from error
    return dict(sorted(found.items()))


def choose_rules(settings: Settings, extra: Iterable[type[Rule]] = ()) -> list[Rule]:
    known = available_rules() | {rule.name: rule for rule in extra}
    ignored = [name for names in settings.per_path_ignores.values() for name in names]
    for name in (*settings.select, *settings.ignore, *settings.levels, *settings.rules, *ignored):
        if name not in known and name != "all":
            raise unknown_name("rule", name, known)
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
    return MasklintError(
        f"The rule '{rule.name}' ({type(rule).__module__}) crashed{where and ' on ' + where}: "
        f"{type(error).__name__}: {error}. Report it to its authors, "
        f"and go on with --ignore {rule.name}."
    )
