import click

from masklint.cli import options
from masklint.cli.console import say


@click.command("undo")
@options.path
@options.backup_dir
@options.output_format("text", "json")
@options.verbose
def command(path: str | None, backup_dir: str | None, output_format: str, verbose: bool) -> int:
    """Restore what the last fix changed in PATH, byte for byte. Repeat it for earlier runs."""
    from dataclasses import asdict

    from masklint.api.fixing import undo
    from masklint.output.fix_text import render_undo
    from masklint.output.formats import to_json

    result = undo(path or ".", backup_dir=backup_dir)
    say(to_json(asdict(result)) if output_format == "json" else render_undo(result, verbose))
    return int(bool(result.refused))
