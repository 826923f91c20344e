from collections import Counter
from typing import Any

import click

from masklint.cli import options
from masklint.cli.console import say, working
from masklint.wording import count, printable, some


@click.command("baseline")
@options.paths
@click.option("--reason", metavar="TEXT", default="", help="Why they are accepted. It is recorded.")
@options.deep
@options.shared
def command(paths: tuple[str, ...], reason: str, **given: Any) -> None:
    """Accept today's findings, so that only new ones fail. --select and PATH choose which."""
    from masklint.api.baselining import write_baseline

    with working() as running:
        target, accepted = write_baseline(paths, reason, **given, **running)
    if not accepted:
        say(f"There is no finding to accept. {printable(target)} is up to date.")
        return
    say(
        f"Accepted {count(len(accepted), 'finding')} in {printable(target)}. Commit that file. "
        "An entry lapses when its file changes."
    )
    if errors := Counter(finding.rule for finding in accepted if finding.severity == "error"):
        rules = some([f"{number:,} {rule}" for rule, number in errors.most_common()])
        say(
            f"That includes {count(errors.total(), 'error')} ({printable(rules)}), which will "
            "still harm training."
        )
        if not given["select"]:
            say("To accept only some findings, delete those entries and pass --select RULE.")
