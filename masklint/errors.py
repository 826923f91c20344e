"""Failures that a user can act on. Each message names the cause and the next step."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class MasklintError(Exception):
    """The run cannot go on. The command line prints the message and exits with 2."""


class NoMasksError(MasklintError):
    """Nothing under the given paths is a mask."""


class UnreadableError(MasklintError):
    """One file cannot be read. In a run, it becomes a finding and the run goes on."""


class RefusedError(MasklintError):
    """One mask cannot be cleaned without risk to its label."""


class PossibleClassError(RefusedError):
    """A noisy mask shows signs of a class under its noise."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> MasklintError:
    """The error for a mistyped name, with the likeliest correction."""
    from difflib import get_close_matches

    choices = sorted(known)
    close = get_close_matches(name.lower(), choices, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(choices)}."
    return MasklintError(f"Unknown {what} '{name}'. {hint}")


def import_extra(
    module: str, package: str, error: type[MasklintError] = MasklintError
) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise error(f"{package} is needed for this. Run: pip install {package}") from None
