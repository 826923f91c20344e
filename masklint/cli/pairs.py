from typing import Any

import click

from masklint.cli import options
from masklint.cli.console import note, say, working


@click.command("pairs")
@options.path
@options.shared
@options.output_format("text", "json", "csv")
@options.verbose
def command(path: str | None, output_format: str, verbose: bool, **given: Any) -> None:
    """Show which file was taken for what, and why."""
    from masklint.api.options import run_with
    from masklint.output.pairs_text import pairs_csv, pairs_json, render_pairs

    with working() as running, run_with(path or (), given | running, rules=False) as run:
        survey = run.discover()
    note(survey.notes, verbose)
    if output_format == "text":
        say(render_pairs(survey, verbose))
    else:
        say(pairs_json(survey) if output_format == "json" else pairs_csv(survey))
