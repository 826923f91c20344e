"""Options that several commands share. One that is not given is None, so the config applies."""

import os
from collections.abc import Callable, Sequence
from glob import glob
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, default=None, help=help)


def _splits(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> dict[str, str] | None:
    if not all("=" in item for item in given):
        raise click.BadParameter("write it as NAME=FILE, such as train=train.txt")
    return dict(item.split("=", 1) for item in given) or None


def _expanded(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> tuple[str, ...]:
    """The shells of Windows leave wildcards to the program."""
    found = (
        [path] if os.path.lexists(path) else sorted(glob(path, recursive=True)) for path in given
    )
    return tuple(
        path for own, matches in zip(given, found, strict=True) for path in matches or [own]
    )


def _apply(*decorators: Decorator) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def output_format(*formats: str) -> Decorator:
    return click.option(
        "--output-format", type=click.Choice(formats), default=formats[0], show_default=True
    )


paths = click.argument("paths", callback=_expanded, nargs=-1, metavar="[PATH]...")
path = click.argument("path", required=False)
verbose = click.option("-v", "--verbose", is_flag=True, help="List every file.")
deep = flag("--deep", help="Also decode the images: damage, near-copies and misaligned masks.")
strict = flag("--strict", help="Fail on warnings too.")
staged = flag("--staged", help="Only what touches the files staged in git.")
threshold = click.option(
    "--threshold",
    type=click.IntRange(1, 255),
    metavar="1-255",
    help="Foreground is this value or more, on a scale of 0 to 255.  [default: 128]",
)
backup_dir = click.option(
    "--backup-dir", metavar="DIR", help="Where originals are kept, if not in the dataset."
)
plugins = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE.py",
    help="Run this Python file, and add its rules. Repeatable.",
)
predictions = _apply(
    click.option(
        "--predictions", metavar="DIR|GLOB", help="A model's output, paired with the masks by name."
    ),
    click.option(
        "--prediction-threshold",
        type=float,
        help="A stored value or, if below 1, a share of the range.  [default: 0.5]",
    ),
)
scheme_and_rules = _apply(
    click.option(
        "--kind",
        type=click.Choice(["binary", "classes", "colours", "instances", "soft"]),
        help="What the pixels mean.",
    ),
    click.option(
        "--classes",
        metavar="LIST|FILE",
        help="Such as 0,1,2 or 0-18 or '#000000,#ff0000', or a class table.",
    ),
    click.option("--ignore-value", type=int, help="The value that means unlabelled, such as 255."),
    click.option("--select", multiple=True, metavar="RULES", help="Run only these rules."),
    click.option("--ignore", multiple=True, metavar="RULES", help="Do not run these rules."),
    plugins,
)
shared = _apply(
    click.option(
        "--masks",
        multiple=True,
        metavar="DIR|GLOB",
        help="The masks, instead of guessing. Repeatable.",
    ),
    click.option(
        "--images",
        multiple=True,
        metavar="DIR|GLOB",
        help="The images, instead of guessing. Repeatable.",
    ),
    click.option("--pairs", metavar="FILE", help="A CSV, or lines of `image mask`."),
    click.option(
        "--split",
        "splits",
        multiple=True,
        metavar="NAME=FILE",
        callback=_splits,
        help="A list of one split's samples. Repeatable.",
    ),
    scheme_and_rules,
    click.option(
        "--profile",
        metavar="NAME",
        help="nnunet, mmseg, paddleseg, segformer, ultralytics, smp or to-tensor.",
    ),
    click.option(
        "--exclude", multiple=True, metavar="GLOB", help="Skip these files and folders. Repeatable."
    ),
    click.option(
        "--max-pixels",
        type=click.IntRange(1),
        metavar="N",
        help="Refuse larger files.  [default: 4294967296]",
    ),
    click.option(
        "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Workers.  [default: every core]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Measure on this Dask cluster."),
    click.option(
        "--cache/--no-cache",
        default=None,
        help="Reuse the records of unchanged files.  [default: on]",
    ),
    click.option("--cache-dir", metavar="DIR", help="Also read from MASKLINT_CACHE_DIR."),
    click.option("--config", metavar="FILE", help="Use this config file, not the nearest."),
    flag("--isolated", help="Use no config file."),
)
