"""Paths as masklint holds them: absolute strings with forward slashes, or URLs."""

import os
import re
from collections.abc import Iterable

_WILDCARD = re.compile(r"[*?\[]")


def is_url(path: str) -> bool:
    return "://" in path


def absolute(path: str | os.PathLike[str], base: str = "") -> str:
    path = os.fspath(path)
    if is_url(path):
        return path.rstrip("/")
    if is_url(base):
        return join(base, path.removeprefix("./"))
    return os.path.abspath(os.path.join(base, path)).replace(os.sep, "/")


def parent(path: str) -> str:
    folder = path.rpartition("/")[0]
    # On Windows, `D:` is that drive's current folder, and `D:/` its top.
    return f"{folder}/" if not folder or (len(folder) == 2 and folder[1] == ":") else folder


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder.removesuffix('/')}/{name}"


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(join(folder, ""))


def overlap(one: str, other: str) -> bool:
    """Whether either path lies within the other."""
    return is_within(one, other) or is_within(other, one)


def ancestors(folder: str) -> list[str]:
    """The folder, then each one above it."""
    chain = [folder]
    while "/" in folder and folder != parent(folder):
        folder = parent(folder)
        chain.append(folder)
    return chain


def common_folder(folders: Iterable[str]) -> str:
    distinct = {join(folder, "") for folder in folders}
    return parent(os.path.commonprefix([min(distinct), max(distinct)]))


def relative(path: str, folder: str) -> str:
    """`path` as seen from `folder`. URLs, and paths on another drive, stay whole."""
    if path.startswith(prefix := join(folder, "")):
        return path[len(prefix) :]
    if path == folder:
        return "."
    if is_url(path) or os.path.splitdrive(path)[0] != os.path.splitdrive(folder)[0]:
        return path
    return os.path.relpath(path, folder).replace(os.sep, "/")


class Display:
    """Turns paths into what users see: relative to the working directory."""

    def __init__(self) -> None:
        self._here = absolute(".")
        self._folders: dict[str, str] = {}

    def __call__(self, path: str) -> str:
        folder, name = parent(path), name_of(path)
        if folder == self._here:
            return name
        if is_within(self._here, path):
            return relative(path, self._here)
        if folder not in self._folders:
            self._folders[folder] = relative(folder, self._here)
        return f"{self._folders[folder]}/{name}"


def fixed_part(pattern: str) -> str:
    """The folder above a glob's first wildcard, or all of a plain path."""
    wildcard = None if os.path.exists(pattern) else _WILDCARD.search(pattern)
    return parent(pattern[: wildcard.start()]) if wildcard else pattern


def compile_globs(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches a path that fits one of the globs, or lies in a folder that does."""
    return re.compile("|".join(map(_expression, patterns)) or "(?!)", re.DOTALL)


def _expression(pattern: str) -> str:
    # Most excludes start with **/, and wcmatch's expression for that is 25 times slower.
    rest = pattern.removeprefix("**/")
    any_folder = "" if rest == pattern else "(?:.*/)?"
    # Each also stands for itself, because folders are called "scans [2024]" too.
    choices = [f"{re.escape(rest)}(?:/|$)"]
    if _WILDCARD.search(rest):
        choices += [expression.removeprefix("^") for expression in _translate(rest)]
    return f"{any_folder}(?:{'|'.join(choices)})"


def _translate(pattern: str) -> list[str]:
    from wcmatch import glob

    # To wcmatch a backslash is an escape, and the ** of "**.png" stays within one folder.
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", pattern.replace("\\", "\\\\"))
    spellings = dict.fromkeys([pattern, pattern.replace("[", r"\[")])  # "scans [2024]/*.png"
    globs = [spelling + below for spelling in spellings for below in ("", "/**")]
    return glob.translate(globs, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)[0]


def outermost(folders: Iterable[str]) -> list[str]:
    """Return the folders that lie in no other of them."""
    kept: list[str] = []
    for folder in sorted(set(folders)):
        if not any(is_within(folder, other) for other in kept):
            kept.append(folder)
    return kept
