"""Phrases that every message spells the same way."""

import os
import shlex
from collections.abc import Callable, Sequence
from typing import Any

_ROUNDS_TO_ALL = 0.995  # as a whole percentage
_ROUNDS_TO_TWO_DIGITS = 0.095


def count(number: int, noun: str, plural: str = "") -> str:
    """`count(1200, "mask")` is "1,200 masks"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(items: Sequence[Any], limit: int = 5, spell: Callable[[Any], str] = str) -> str:
    """The first few items, and how many were left out."""
    if len(items) <= limit + 1:
        return ", ".join(map(spell, items))
    return f"{', '.join(map(spell, items[:limit]))} and {len(items) - limit:,} more"


def size(shape: Sequence[int]) -> str:
    """An array shape as people say it: width first."""
    return "x".join(str(length) for length in reversed(shape))


def percent(share: float) -> str:
    if _ROUNDS_TO_ALL <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{share:.0%}" if share >= _ROUNDS_TO_TWO_DIGITS or share == 0 else f"{share * 100:.2g}%"


def printable(text: str) -> str:
    """Text with control characters and undecodable bytes spelt out as escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quote(argument: str) -> str:
    """A path or value as one word of a command that the user can paste."""
    if argument.startswith("-"):
        argument = f"./{argument}"
    quoted = shlex.quote(argument)
    return f'"{argument}"' if os.name == "nt" and quoted != argument else quoted
