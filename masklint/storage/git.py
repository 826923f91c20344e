"""Asking git about a repository. Nothing here writes to it."""

import os
import re
import subprocess
from collections.abc import Collection, Mapping
from typing import NamedTuple

from masklint.errors import MasklintError
from masklint.storage.local import is_raster_name
from masklint.storage.paths import absolute, ancestors, is_within, join, relative
from masklint.storage.spelling import DiskSpelling

LINK, SUBMODULE = "120000", "160000"
_NO_FILE = "000000"
#: What git exports to a hook, to say which repository is being committed.
_LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_RAW = ("--raw", "--no-abbrev", "--no-renames", "--no-relative", "-z")
#: In `ls-files -s -v`, an entry marked skip-worktree or assume-unchanged.
_UNWATCHED = re.compile(r"\0[Ssh] (\d+) (\w+) 0\t([^\0]+)")


class Entry(NamedTuple):
    """One version of a file, as git holds it."""

    mode: str
    object_id: str


class Difference(NamedTuple):
    """Each side is None if it lacks the file."""

    old: Entry | None
    new: Entry | None


class Git:
    """Runs git in one folder. It can be sent to a worker."""

    def __init__(self, folder: str, locators: Mapping[str, str]) -> None:
        self.folder, self.locators = folder, dict(locators)
        # A downloaded repository's config could name programs for git to run.
        self.overrides = {"core.fsmonitor": "false"}

    def start(self, *arguments: str, stderr: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        environment = {name: text for name, text in os.environ.items() if name not in _LOCATORS}
        # A partial clone would otherwise download each file that it lacks, one at a time.
        environment |= {**self.locators, "GIT_NO_LAZY_FETCH": "1"}
        options = [word for pair in self.overrides.items() for word in ("-c", "=".join(pair))]
        try:
            return subprocess.Popen(
                ["git", *options, *arguments],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError:
            raise MasklintError("--staged and --since need git. Install it.") from None

    def __call__(self, *arguments: str, given: bytes = b"", fine: Collection[int] = ()) -> str:
        """Return what git prints. `fine` has the exit codes besides 0 that are no failure."""
        process = self.start(*arguments)
        output, complaint = process.communicate(given)
        if process.returncode and process.returncode not in fine:
            cause = complaint.decode(errors="replace").strip().partition("\n")[0]
            raise MasklintError(
                f"git failed in {self.folder}: {cause}. --staged and --since need a repository, "
                "and --since a fetched ref (`fetch-depth: 0` on GitHub)."
            )
        return os.fsdecode(output)


class Repository:
    """Paths are absolute, and spelt as on the disk. Links are not resolved."""

    def __init__(self, folder: str, locators: Mapping[str, str] | None = None) -> None:
        self.git = git = Git(folder, locators or {})
        self.top = git.folder = absolute(git("rev-parse", "--show-cdup").strip() or ".", folder)
        self._spelling = DiskSpelling(self.top)
        # Git would run these to compare a file that changed in the same second as the index.
        filters = git("config", "--name-only", "-z", "--get-regexp", r"^filter\.", fine=[1])
        git.overrides |= dict.fromkeys(filter(None, filters.split("\0")), "")

    def path(self, name: str) -> str:
        """Return the path of a file that is named from the top."""
        return join(self.top, self._spelling(name))

    def respell(self, path: str) -> str:
        """Return a path that a user has typed, as the disk spells it."""
        inside = path != self.top and is_within(path, self.top)
        return self.path(relative(path, self.top)) if inside else path

    def has_commit(self, name: str) -> bool:
        return bool(self.git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", fine=[1]))

    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin").strip()

    def fork_point(self, base: str, tip: str) -> str | None:
        return self.git("merge-base", "--end-of-options", base, tip, fine=[1]).strip() or None

    def changes(self, base: str | None, tip: str | None) -> dict[str, Difference]:
        """Return what differs from `base`, or else HEAD, to `tip`, or else the index."""
        sides = [side for side in (base, tip) if side]
        cached = [] if tip else ["--cached"]
        return self._differences("diff", *cached, "--ignore-submodules=none", *sides)

    def changes_on_disk(self, tip: str | None) -> dict[str, Difference]:
        """Return what may differ from `tip`, or else the index, to the disk. It goes by times."""
        command = ["diff-index", tip] if tip else ["diff-files", "--ita-invisible-in-index"]
        return self._differences(*command, "--ignore-submodules=all")

    def _differences(self, command: str, *arguments: str) -> dict[str, Difference]:
        fields = self.git(command, *_RAW, *arguments, "--").split("\0")
        found = {}
        for status, name in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old_id, new_id, letter = status[1:].split()
            old = None if old_mode == _NO_FILE else Entry(old_mode, old_id)
            new = None if new_mode == _NO_FILE else Entry(new_mode, new_id)
            # Two names can be one on the disk. The one that stays counts.
            if letter != "U" and (new or self.path(name) not in found):
                found[self.path(name)] = Difference(old, new)
        return found

    def unwatched(self) -> dict[str, Entry]:
        """Return the files that git does not compare with the disk, as in a sparse checkout."""
        entries = _UNWATCHED.findall("\0" + self.git("ls-files", "--stage", "-v", "-z"))
        return {self.path(name): Entry(mode, object_id) for mode, object_id, name in entries}

    def tracked(self) -> dict[str, Entry]:
        lines = (line.partition("\t") for line in self.git("ls-files", "-s", "-z").split("\0"))
        return {self.path(name): Entry(*status.split()[:2]) for status, _, name in lines if name}

    def ignored_beside_tracked(self) -> set[str]:
        """Return the ignored pictures that lie among tracked ones, and that DVC does not keep."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
        listed = self._paths(self.git("ls-files", *options))
        ignored = [p for p in listed if is_raster_name(p) and not os.path.exists(f"{p}.dvc")]
        kinds = {_kind(path) for path in self.tracked()} if ignored else set()
        return {path for path in ignored if _kind(path) in kinds}

    def untracked(self) -> set[str]:
        """Without the files that git ignores, which are data that DVC or the like looks after."""
        return self._paths(self.git("ls-files", "--others", "--exclude-standard", "-z"))

    def ignored_among(self, paths: Collection[str]) -> set[str]:
        if not paths:
            return set()
        names = b"\0".join(os.fsencode(f"./{relative(path, self.top)}") for path in paths)
        found = self.git("check-ignore", "--stdin", "-z", given=names, fine=[1])
        return {self.path(name.removeprefix("./")) for name in found.split("\0") if name}

    def _paths(self, output: str) -> set[str]:
        return {self.path(name) for name in output.split("\0") if name}


def is_committing() -> bool:
    """Whether git itself is running this, and not a person."""
    # A commit exports its date to the hook, and a merge its name for the reflog.
    marks = ("GIT_AUTHOR_DATE", "GIT_REFLOG_ACTION")
    return "GIT_INDEX_FILE" in os.environ and any(name in os.environ for name in marks)


def top_above(folder: str) -> str | None:
    """Return the top of the work tree that holds a folder. It needs no git."""
    return next((at for at in ancestors(folder) if os.path.lexists(join(at, ".git"))), None)


def find_repository(path: str) -> Repository:
    """Return the repository that holds a path. In a hook, the one being committed comes first."""
    folder = next(filter(os.path.isdir, ancestors(path)), path)
    if any(name in os.environ for name in (*_LOCATORS, "PRE_COMMIT")):
        calling = Repository(absolute("."), _hook_locators())
        if is_within(folder, calling.top):
            return calling
        if is_within(absolute(os.path.realpath(folder)), calling.top):
            return Repository(folder, calling.git.locators)
    return Repository(folder)


def _hook_locators() -> dict[str, str]:
    """Return the hook's variables in a form that holds in any folder.

    Git starts a hook at the top, and spells them from there, but the hook may have moved since.
    Given GIT_DIR alone, as in a linked worktree, git takes any folder for the top.
    """
    here = absolute(".")
    locators = {name: os.environ[name] for name in _LOCATORS if name in os.environ}
    if "GIT_DIR" in locators:
        top = top_above(here) or here
        own = Git(top, {})("rev-parse", "--absolute-git-dir", fine=[128]).strip()
        if not own or os.path.realpath(own) != os.path.realpath(absolute(locators["GIT_DIR"], top)):
            return {name: absolute(place) for name, place in locators.items()}
        del locators["GIT_DIR"]
        if "GIT_WORK_TREE" in locators:
            locators["GIT_WORK_TREE"] = absolute(locators["GIT_WORK_TREE"], top)
    return locators


def _kind(path: str) -> tuple[str, str]:
    return path.rpartition("/")[0], path.rpartition(".")[2]
