from typing import Any

import click

from masklint.cli import options
from masklint.cli.console import note, say
from masklint.loaders import DEFAULT_SAMPLES


@click.command("probe-loader")
@click.argument("target", metavar="FILE.py:EXPRESSION")
@click.option(
    "--samples",
    type=click.IntRange(1),
    default=DEFAULT_SAMPLES,
    show_default=True,
    metavar="N",
    help="How many images and masks to take.",
)
@options.strict
@options.scheme_and_rules
@click.option("--config", metavar="FILE", help="Use this config file. No other is read.")
@options.output_format("text", "concise", "json", "github", "sarif", "csv")
@click.option("-v", "--verbose", is_flag=True, help="List every item.")
def command(target: str, samples: int, output_format: str, verbose: bool, **given: Any) -> int:
    """Test your own loader on a sample of its items. This runs FILE.py.

    EXPRESSION is a dataset or DataLoader, a class or function that needs no arguments, or a call:

    masklint probe-loader 'data.py:Thyroid("data", train=True)'
    """
    from masklint.api.loaders import audit_expression
    from masklint.engine.user_code import split_target

    result = audit_expression(*split_target(target, "FILE.py:EXPRESSION"), samples, **given)
    note(result.survey.notes, verbose)
    if output_format == "text":
        from masklint.output.probe_text import render_probe

        say(render_probe(result, verbose))
    else:
        from masklint.output.formats import CHECK_FORMATS

        say(CHECK_FORMATS[output_format](result))
    return int(result.failed)
