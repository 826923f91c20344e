"""Running a Python file that the user has named for that purpose, as their own script would."""

import contextlib
import io
import os
import re
import sys
import sysconfig
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from masklint.errors import MasklintError

_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+(\.+)", re.MULTILINE)
#: An error's own words are cut to about two lines.
_MAX_ERROR_LENGTH = 200
_STDOUT = 1


def split_target(target: str, usage: str) -> tuple[str, str]:
    """Return the file and what follows its colon. Either may hold colons of its own."""
    colons = [at for at, char in enumerate(target) if char == ":"]
    for at in (len(target), *colons):
        if os.path.isfile(target[:at]):
            return target[:at], target[at + 1 :].strip()
    named = re.sub(r"(?<=\.py):.*", "", target)
    raise MasklintError(f"{named} is not a file. Write it as {usage}.")


@contextlib.contextmanager
def user_module(path: str) -> Iterator[ModuleType]:
    """Run the file, and keep its imports working and its output hidden until the block ends."""
    file = Path(os.path.abspath(path))
    source = file.read_bytes()
    root = _import_root(file, source)
    package = ".".join(file.parent.relative_to(root).parts)
    name = f"{package}.{file.stem}" if package else file.stem
    # Under its own name, worker processes can import it too.
    module = ModuleType("probed" if name in sys.modules or name == "__main__" else name)
    module.__file__, module.__package__ = str(file), package
    with _as_script([str(root), os.getcwd(), str(file.parent)]), _stdout_discarded(), quietly():
        sys.modules[module.__name__] = module
        try:
            with explained(f"Cannot load {path}"):
                exec(compile(source, file, "exec", dont_inherit=True), vars(module))
            yield module
        finally:
            sys.modules.pop(module.__name__, None)


def _import_root(file: Path, source: bytes) -> Path:
    """Return the folder above the file's package, or its own folder if it is in none."""
    depth = max(map(len, _RELATIVE_IMPORT.findall(source)), default=0)
    root = file.parents[min(depth, len(file.parents) - 1)]
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return root


@contextlib.contextmanager
def _as_script(folders: list[str]) -> Iterator[None]:
    """The code finds no arguments and no input, and leaves no bytecode."""
    saved = sys.argv, sys.path[:], sys.stdin, sys.dont_write_bytecode
    sys.argv, sys.stdin, sys.dont_write_bytecode = sys.argv[:1], io.StringIO(), True
    sys.path[:0] = folders
    try:
        with contextlib.chdir("."):  # which comes back, if the code moves
            yield
    finally:
        sys.argv, sys.path[:], sys.stdin, sys.dont_write_bytecode = saved


@contextlib.contextmanager
def _stdout_discarded() -> Iterator[None]:
    """Compiled libraries and child processes write past `sys.stdout`, into the JSON."""
    saved = os.dup(_STDOUT)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDOUT)
    try:
        yield
    finally:
        os.dup2(saved, _STDOUT)
        os.close(saved)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hide what the code prints, and its warnings."""
    # It stays open, since the code may keep it in a logger.
    hidden = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace")
    with contextlib.redirect_stdout(hidden), warnings.catch_warnings(action="ignore"):
        yield


@contextlib.contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turn whatever the user's code raises into a message that starts with `failure`."""
    try:
        yield
    except MasklintError:
        raise
    except (Exception, SystemExit) as error:
        hint = ""
        if isinstance(error, ImportError):
            hint = " Run masklint in the environment that the file runs in."
        elif isinstance(error, SystemExit):
            hint = ' Put what only a script should do under `if __name__ == "__main__":`.'
        raise MasklintError(f"{failure}: {describe_error(error)}.{hint}") from None


def describe_error(error: BaseException) -> str:
    """Return the error in one line, with the last line of the user's own code that it passed."""
    # An error from a DataLoader's worker holds a whole traceback, which ends in the cause.
    lines = str(error).strip().splitlines() or [""]
    words = lines[-1] if "Traceback" in str(error) else lines[0]
    kind = type(error).__name__
    text = f"{kind}: {words.removeprefix(f'{kind}: ')}"[:_MAX_ERROR_LENGTH].rstrip(".: ")
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_own(frame.filename)]
    if not own:
        return text
    line = f" `{own[-1].line}`" if own[-1].line else ""
    return f"{text}, at {os.path.basename(own[-1].filename)}:{own[-1].lineno}{line}"


def _is_own(filename: str) -> bool:
    libraries = (sysconfig.get_path("stdlib"), f"{Path(__file__).parents[1]}{os.sep}", "<")
    installed = "site-packages" in filename or "dist-packages" in filename
    return not installed and not filename.startswith(libraries)
