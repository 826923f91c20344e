from typing import Any

import click

from masklint.cli import options
from masklint.cli.console import say, working
from masklint.wording import count, printable


@click.command("baseline")
@options.path
@options.deep
@options.shared
def command(path: str | None, **given: Any) -> None:
    """Accept today's findings, so that only new ones fail."""
    from masklint.api.baselining import write_baseline

    with working() as running:
        target, accepted = write_baseline(path or ".", **given, **running)
    say(
        f"Accepted {count(accepted, 'finding')} in {printable(target)}. Commit that file. "
        "An entry lapses when its file changes."
    )
