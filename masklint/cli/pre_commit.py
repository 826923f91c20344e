"""The arguments that pre-commit passes: the user's own `args`, and then names of files."""

import os
from typing import Any

import click

_FLAG = "--pre-commit"
_CONFIG = ".pre-commit-config.yaml"

option = click.option(
    _FLAG,
    is_flag=True,
    help="With --staged: files among the paths are those that pre-commit names.",
)


class HookCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if _FLAG in args:  # it puts no `--` before a file that is named like an option
            args = [f"./{a}" if a.startswith("-") and os.path.lexists(a) else a for a in args]
        return super().parse_args(ctx, args)


def split_paths(
    paths: tuple[str, ...], given: dict[str, Any]
) -> tuple[tuple[str, ...], list[str] | None]:
    """Return the user's own paths, and the files that pre-commit named if it is the caller."""
    if not given.pop("pre_commit"):
        return paths, None
    if not given["staged"]:
        raise click.UsageError(f"{_FLAG} needs --staged.")
    named = {path for path in paths if os.path.isfile(path) or os.path.islink(path)}
    return tuple(path for path in paths if path not in named), sorted(named)


def widen(named: list[str] | None) -> list[str] | None:
    """Add the top folder to names that may stand for --all-files. A check can afford to err so.

    pre-commit splits a long list, and takes its own `exclude` out of it, which often has the data.
    """
    return [*named, "."] if named is not None and (not named or _CONFIG in named) else named
