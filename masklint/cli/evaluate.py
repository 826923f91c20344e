from typing import Any

import click

from masklint.cli import options
from masklint.cli.console import note, say, working


@click.command("eval")
@options.path
@options.predictions
@options.threshold
@click.option("--pooled", is_flag=True, help="Pool all pixels, instead of averaging over images.")
@options.backup_dir
@options.shared
@options.output_format("text", "json", "csv")
@options.verbose
def command(path: str | None, output_format: str, verbose: bool, **given: Any) -> None:
    """Show how the scores change once the masks are fixed. Changes no file."""
    from masklint.api.evaluating import evaluate
    from masklint.output.eval_text import eval_csv, eval_json, render_eval, unscored

    with working() as running:
        result = evaluate(path or (), **given, **running)
    if output_format == "csv":
        note([*unscored(result), *result.notes], verbose)
        say(eval_csv(result))
    else:
        say(eval_json(result) if output_format == "json" else render_eval(result, verbose))
