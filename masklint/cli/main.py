"""The entry point, and the one place where failures become exit codes."""

import gc
import io
import os
import sys
from typing import NoReturn

import click

import masklint
from masklint.cli import (
    baseline,
    check,
    evaluate,
    fix,
    init,
    pairs,
    probe_loader,
    probe_metric,
    report,
    rules,
    undo,
)
from masklint.errors import MasklintError
from masklint.wording import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(masklint.__version__, prog_name="masklint")
def cli() -> None:
    """Find and fix faults in segmentation masks. Start with: masklint check DATASET"""


for _module in (
    baseline,
    check,
    evaluate,
    fix,
    init,
    pairs,
    probe_loader,
    probe_metric,
    report,
    rules,
    undo,
):
    cli.add_command(_module.command)


def run(arguments: list[str] | None = None) -> int:
    # click's own handling would exit with 1, which means findings, on a crash and on Ctrl-C.
    try:
        given = sys.argv[1:] if arguments is None else arguments
        with cli.make_context("masklint", list(given)) as context:
            status = cli.invoke(context)
        sys.stdout.flush()
        return int(status or 0)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return 2
    except KeyboardInterrupt:
        click.echo(
            "\nInterrupted. If `fix` or `undo` was running, run it again to finish.", err=True
        )
        return 130
    except MasklintError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(
            f"{error.filename or 'Cannot go on'}: {error.strerror or error}. "
            "Check the permissions of its folder, and the free space."
        )
    except Exception as error:
        if os.environ.get("MASKLINT_DEBUG"):
            raise
        return _fail(
            f"Internal fault: {type(error).__name__}: {error}. "
            "Please report it, with the output of a run with MASKLINT_DEBUG=1."
        )


def _fail(message: str) -> int:
    click.echo("masklint: " + "\n".join(map(printable, message.split("\n"))), err=True)
    return 2


def main() -> NoReturn:
    # Workers already use every core, and idle BLAS threads cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a file or a pipe its local code page.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Records hold no cycles, and scanning a hundred thousand of them again and again is slow.
    gc.set_threshold(200_000)
    status = run()
    gc.freeze()  # nor do they need a last collection
    sys.exit(status)
