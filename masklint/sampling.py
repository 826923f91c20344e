"""Samples that are the same in every run."""

from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def spread(items: Sequence[_Item], number: int) -> list[_Item]:
    """At most `number` items, evenly spaced."""
    picks = min(number, len(items))
    return [items[(2 * pick + 1) * len(items) // (2 * picks)] for pick in range(picks)]
