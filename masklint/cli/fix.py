from functools import partial
from typing import Any

import click

from masklint.cli import options, pre_commit
from masklint.cli.console import say, working
from masklint.cli.suggestions import suggest


@click.command("fix", cls=pre_commit.HookCommand)
@options.paths
@options.threshold
@click.option(
    "--encoding",
    type=click.Choice(["0/1", "0/255"]),
    help="Use 0/255 if your loader divides by 255. masklint.toml remembers it.  [default: 0/1]",
)
@click.option(
    "--keep-names/--no-keep-names",
    default=None,
    help="Rename no file: PNG bytes go under a .jpg name.",
)
@click.option("--output", metavar="DIR", help="Leave the source alone, and write a copy of PATH.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option(
    "--unsafe-fixes",
    is_flag=True,
    help="Resize masks to their images. With --select, also invert or remove specks.",
)
@click.option(
    "--map", metavar="OLD:NEW,...", help="Renumber, such as 0:0,128:1,255:2 or '#ff0000:1'."
)
@click.option("--to-ids", is_flag=True, help="Renumber classes or colours as 0, 1, 2, ...")
@options.backup_dir
@options.staged
@pre_commit.option
@options.shared
@options.output_format("text", "json")
@options.verbose
def command(paths: tuple[str, ...], output_format: str, verbose: bool, **given: Any) -> int:
    """Rewrite masks as clean files. Binary masks become 0/1 PNGs; originals are kept."""
    from masklint.api.fixing import fix
    from masklint.output.fix_text import fix_json, render_fix

    if given["map"] and given["to_ids"]:
        raise click.UsageError("Use either --map or --to-ids.")
    paths, named = pre_commit.split_paths(paths, given)
    with working() as running:
        result = fix(paths, pre_commit=named, **given, **running)
    hook = bool(given["staged"])
    if output_format == "json":
        say(fix_json(result))
    else:
        say(render_fix(result, partial(suggest, paths, given), verbose, hook))
    blocked = any(found.blocked for found in result.sets)
    # The commit still holds the old bytes, so a hook that wrote has to stop it.
    return int(bool(result.remaining or blocked or (hook and result.fixed)))
