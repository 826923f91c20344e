from functools import partial
from pathlib import Path
from typing import Any

import click

from masklint.cli import options
from masklint.cli.console import note, say, working
from masklint.cli.suggestions import suggest
from masklint.wording import printable


@click.command("report")
@options.path
@click.option(
    "-o", "--output", metavar="FILE", help="[default: audit.html; for markdown, standard output]"
)
@options.predictions
@click.option("--no-images", is_flag=True, help="Leave out the source images, as for patient data.")
@options.threshold
@options.strict
@options.backup_dir
@options.shared
@options.output_format("html", "markdown")
def command(
    path: str | None, output: str | None, output_format: str, no_images: bool, **given: Any
) -> int:
    """Write an audit to read before training: one HTML file that works offline."""
    from masklint.output.digest import totals
    from masklint.report.building import build_report
    from masklint.report.destination import refuse_destination

    paths = [path] if path else []
    output = output or ("audit.html" if output_format == "html" else None)
    if output:
        refuse_destination(output)
    with working() as running:
        text, audit = build_report(
            paths, given | running, output_format, not no_images, partial(suggest, paths, given)
        )
    note(audit.survey.notes, verbose=False)
    if output:
        Path(output).write_text(text, encoding="utf-8")
        say(f"Wrote {printable(output)}. {totals(audit)}")
    else:
        say(text)
    return int(audit.failed)
