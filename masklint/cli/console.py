"""Printing: results to stdout, notes and progress to stderr."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.3  # a shorter run shows no bar, and does not pay for importing rich
_REDRAW_SECONDS = 0.1
_MAX_NOTES = 4  # more would push the findings off the screen


def say(lines: str | Iterable[str], err: bool = False) -> None:
    text = lines if isinstance(lines, str) else "\n".join(lines)
    try:
        if text:
            click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:  # `| head`. The exit status should still tell what was found.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def note(texts: Sequence[str], verbose: bool) -> None:
    from masklint.output.terminal import notes

    say(notes(texts, None if verbose else _MAX_NOTES), err=True)


@contextlib.contextmanager
def working() -> Iterator[dict[str, Any]]:
    """The API options of a command-line run: processes, and a progress bar on a terminal."""
    if not sys.stderr.isatty():
        yield {"processes": True}
        return
    bar: Progress | None = None
    due = time.monotonic() + _QUIET_SECONDS

    def progress(label: str, done: int, total: int) -> None:
        nonlocal bar, due
        if time.monotonic() >= due:
            due = time.monotonic() + _REDRAW_SECONDS
            if bar is None:
                bar = stack.enter_context(_progress_bar())
                bar.add_task(label, total=total)
            bar.update(
                bar.task_ids[0], description=label, completed=done, total=total, refresh=True
            )

    with contextlib.ExitStack() as stack:
        yield {"processes": True, "progress": progress}


def _progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,}/{task.total:,}"),
        console=Console(stderr=True),
        transient=True,
        # Workers are forked, which is not safe beside a thread that draws.
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
