from typing import Any

import click

from masklint.cli import options
from masklint.cli.console import say, working
from masklint.wording import printable

_HOOK = """\
To check every commit, add this to .pre-commit-config.yaml and run `pre-commit install`:

repos:
  - repo: local
    hooks:
      - id: masklint
        name: masklint
        entry: masklint check --staged --pre-commit
        language: system
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
        types: []
        types_or: [file, symlink]
        require_serial: true
        always_run: true
        verbose: true"""


@click.command("init")
@options.path
@click.option("--force", is_flag=True, help="Replace an existing masklint.toml.")
@options.shared
def command(path: str | None, **given: Any) -> None:
    """Write the inferred layout and scheme to masklint.toml, so that they no longer drift."""
    from masklint.api.initialising import write_config

    with working() as running:
        target, text = write_config(path or ".", **given, **running)
    say([printable(f"Wrote {target}:"), "", *map(printable, text.split("\n")), _HOOK])
