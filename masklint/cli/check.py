from functools import partial
from typing import Any

import click

from masklint.cli import options, pre_commit
from masklint.cli.console import note, say, working
from masklint.cli.suggestions import suggest


@click.command("check", cls=pre_commit.HookCommand)
@options.paths
@options.deep
@options.strict
@options.staged
@pre_commit.option
@click.option(
    "--since", metavar="REF", help="Only what touches the files changed since this git ref."
)
@click.option(
    "--baseline/--no-baseline", default=None, help="Hide accepted findings.  [default: on]"
)
@options.shared
@options.output_format("text", "concise", "json", "github", "sarif", "csv")
@options.verbose
def command(paths: tuple[str, ...], output_format: str, verbose: bool, **given: Any) -> int:
    """Find faults in a dataset, a mask folder or single files."""
    from masklint.api.checking import audit

    if given["staged"] and given["since"]:
        raise click.UsageError("Use either --staged or --since.")
    paths, named = pre_commit.split_paths(paths, given)
    with working() as running:
        result = audit(paths, pre_commit=pre_commit.widen(named), **given, **running)
    if not given["staged"]:
        note(result.survey.notes, verbose)
    if output_format == "text":
        if named is not None and not (result.findings or result.accepted or verbose):
            return 0  # pre-commit shows all that this hook prints, and says "Passed" itself
        from masklint.output.check_text import render_check
        from masklint.output.unstaged_text import render_unstaged

        say(render_check(result, partial(suggest, paths, given), verbose))
        say(render_unstaged(result))
    else:
        from masklint.output.formats import CHECK_FORMATS

        say(CHECK_FORMATS[output_format](result))
    return int(result.failed)
