"""Follow-up commands that see the same dataset in the same way as the user's own."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from masklint.wording import quote

_ALWAYS = (
    "masks images pairs splits kind classes ignore_value profile exclude config isolated max_pixels"
    " plugins"
)
_FOR_FIX = "threshold encoding keep_names output unsafe_fixes select map to_ids backup_dir staged"
_FLAGS = {"splits": "--split", "plugins": "--plugin"}


def suggest(
    paths: Sequence[str], given: Mapping[str, Any], command: str, only: str | None = None
) -> str:
    """`only` takes the place of the paths. An option in `command` outranks the same one given."""
    paths = [only] if only else paths
    given = {name: value for name, value in given.items() if f"--{name} " not in command}
    names = f"{_ALWAYS} {_FOR_FIX if command.startswith('fix') else ''}".split()
    if command == "check":
        names.append("staged")
    elif command == "undo":
        folders = [re.split(r"[^/]*[*?]", glob)[0] or "." for glob in given.get("masks") or ()]
        names, paths = ["backup_dir"], [*paths, *folders][:1]
    elif command.startswith("rules"):
        names, paths = ["plugins"], []
    options = [text for name in names for text in _spell(name, given.get(name))]
    return " ".join(["masklint", command, *map(quote, paths), *options])


def _spell(name: str, value: Any) -> Iterator[str]:
    option = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if isinstance(value, dict):
        value = tuple(f"{split}={file}" for split, file in value.items())
    if value is True:
        yield option
    elif value is False and name == "keep_names":
        yield "--no-keep-names"
    elif value is not None and value is not False:
        for one in value if isinstance(value, tuple) else (value,):
            yield (
                f"{option}={shlex.quote(str(one))}"
                if str(one).startswith("-")
                else f"{option} {quote(str(one))}"
            )
