"""Help for rules about files that lack a partner."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from masklint.config.paths import name_of
from masklint.rules.contract import Problem


def lonely_files(
    paths: Iterable[str], lacking: str, unclaimed: Iterable[str], claimed: Iterable[str]
) -> Iterator[Problem]:
    """A problem per path, with the nearest name: of an unclaimed partner if there is any."""
    names: list[str] = []
    for path in paths:
        from difflib import get_close_matches

        names = names or sorted(map(name_of, unclaimed)) or sorted(map(name_of, claimed))
        at = bisect_left(names, name_of(path))  # comparing with every name would be quadratic
        nearby = names if len(names) <= 8 else names[max(0, at - 2) : at + 2]
        close = get_close_matches(name_of(path), nearby, n=1, cutoff=0.5)
        hint = f"; the nearest name is {close[0]}" if close else ""
        yield Problem(path, f"no {lacking}{hint}", {"nearest": close[0] if close else None})
