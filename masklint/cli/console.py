"""Printing: results to stdout, notes and progress to stderr."""

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

_QUIET_SECONDS = 0.3


def say(lines: str | Iterable[str], err: bool = False) -> None:
    text = lines if isinstance(lines, str) else "\n".join(lines)
    try:
        if text:
            click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:  # `| head`. The exit status should still tell what was found.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def note(texts: Sequence[str], verbose: bool) -> None:
    from masklint.output.terminal import notes

    say(notes(texts, None if verbose else 4), err=True)


@contextlib.contextmanager
def working() -> Iterator[dict[str, Any]]:
    """The API options of a command-line run: processes, and a progress bar on a terminal."""
    if not sys.stderr.isatty():
        yield {"processes": True}
        return
    width = shutil.get_terminal_size().columns - 1
    due = time.monotonic() + _QUIET_SECONDS

    def progress(label: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.1
            bar = f"{label} [{'#' * (24 * done // total):-<24}] {done:,}/{total:,}"
            click.echo(f"\r{bar:<{width}.{width}}", err=True, nl=False)

    try:
        yield {"processes": True, "progress": progress}
    finally:
        click.echo(f"\r{'':<{width}}\r", err=True, nl=False)
