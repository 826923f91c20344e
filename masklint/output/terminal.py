"""Building blocks of text output. Users' text is made printable before it is styled."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from click import style

from masklint.wording import printable

INDENT = " " * 7
_WIDTH = 100
_MAX_PADDING = 64  # one long path should not push every row's next column off the screen
LEVELS = {
    "error": style("error", fg="red", bold=True),
    "warning": style("warning", fg="yellow", bold=True),
}


def bold(text: str) -> str:
    return style(printable(text), bold=True)


def wrap(text: str, indent: str = "", first: str | None = None) -> list[str]:
    """Lines of prose. A `command` is never broken, so that it can be copied."""
    glued = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(
        glued,
        _WIDTH,
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]


def table(rows: Sequence[Sequence[str]], indent: str = "", left: int = 99) -> Iterator[str]:
    """Aligned columns. The first `left` are aligned left, and the rest right."""
    # rich's tables take 30 ms or more to import, and 80 times as long per row.
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.ljust(min(width, _MAX_PADDING)) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield (indent + "  ".join(padded)).rstrip()


def first_rows(
    rows: Sequence[Sequence[str]], limit: int | None, indent: str = INDENT
) -> Iterator[str]:
    """A table of at most `limit` rows, and how many were left out."""
    shown = rows if limit is None or len(rows) <= limit + 1 else rows[:limit]
    yield from table(shown, indent)
    if len(shown) < len(rows):
        yield f"{indent}... and {len(rows) - len(shown):,} more (--verbose lists all)"


def notes(texts: Sequence[str], limit: int | None) -> Iterator[str]:
    for text in texts[:limit]:
        yield from wrap(text, " " * 6, "note: ")
    if limit is not None and len(texts) > limit:
        yield f"note: and {len(texts) - limit:,} more (--verbose lists all)"
