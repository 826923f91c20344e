"""Help for rules about files that lack a partner."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from masklint.rules.contract import Problem
from masklint.storage.paths import name_of

_COMPARE_ALL_UP_TO = 8  # names. Comparing each path with all of many would be quadratic
_NEIGHBOURS = 2  # so beyond that, this many on each side in sorted order
_MIN_LIKENESS = 0.5  # difflib's ratio: half of the characters match


def lonely_files(
    paths: Collection[str], lacking: str, unclaimed: Iterable[str], claimed: Iterable[str]
) -> Iterator[Problem]:
    """A problem per path, with the nearest name: of an unclaimed partner if there is any."""
    if not paths:
        return
    from difflib import get_close_matches

    counts = Counter(map(name_of, unclaimed)) or Counter(map(name_of, claimed))
    # A name that every case has, such as mask.png, points to no file.
    names = sorted(name for name, count in counts.items() if count == 1)
    for path in paths:
        at = bisect_left(names, name_of(path))
        neighbours = names[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        nearby = names if len(names) <= _COMPARE_ALL_UP_TO else neighbours
        close = get_close_matches(name_of(path), nearby, n=1, cutoff=_MIN_LIKENESS)
        hint = f"; the nearest name is {close[0]}" if close else ""
        yield Problem(path, f"no {lacking}{hint}", {"nearest": close[0] if close else None})
