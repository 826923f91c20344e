"""What git knows of a dataset's files."""

import os
import subprocess
from collections.abc import Collection

from masklint.errors import MasklintError
from masklint.storage.paths import absolute, join


class Repository:
    """Paths are absolute, and spelt as the folder that was given: links are not resolved."""

    def __init__(self, folder: str) -> None:
        self.top = folder
        # A hook's GIT_INDEX_FILE is relative to where the hook started.
        self._environment = dict(os.environ)
        for name in ("GIT_INDEX_FILE", "GIT_DIR"):
            if name in os.environ:
                self._environment[name] = os.path.abspath(os.environ[name])
        #: git itself is running this, as for an amended message, and not a person.
        self.is_committing = "GIT_INDEX_FILE" in os.environ and "GIT_AUTHOR_DATE" in os.environ
        self.top = absolute(self._git("rev-parse", "--show-cdup").strip() or ".", folder)

    def _git(self, *arguments: str, given: bytes | None = None, fine: int = 0) -> str:
        # A downloaded repository's config could name a program for git to run as its monitor.
        command = ["git", "-c", "core.fsmonitor=false", *arguments]
        try:
            done = subprocess.run(
                command, cwd=self.top, env=self._environment, input=given, capture_output=True
            )
        except OSError:
            raise MasklintError("--staged and --since need git. Install it.") from None
        if done.returncode not in (0, fine):
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise MasklintError(
                f"git failed in {self.top}: {cause}. --staged and --since need a repository, "
                "and --since a fetched ref (`fetch-depth: 0` on GitHub)."
            )
        return os.fsdecode(done.stdout)

    def _paths(self, *arguments: str) -> set[str]:
        return {join(self.top, name) for name in self._git(*arguments).split("\0") if name}

    def changed(self, since: str | None) -> dict[str, bool]:
        """The paths that differ between the index and HEAD, or the fork point from `since`.

        Each comes with whether it was deleted.
        """
        base = [self._git("merge-base", "--end-of-options", since, "HEAD").strip()] if since else []
        options = ("--cached", "--name-status", "--no-renames", "--no-relative", "-z")
        fields = self._git("diff", *options, *base, "--").split("\0")
        pairs = zip(fields[::2], fields[1::2], strict=False)
        return {join(self.top, name): status == "D" for status, name in pairs}

    def untracked(self) -> set[str]:
        """Without the files that git ignores, which are data that DVC or the like looks after."""
        return self._paths("ls-files", "--others", "--exclude-standard", "-z")

    def missing_from_disk(self) -> set[str]:
        return self._paths("ls-files", "--deleted", "-z")

    def ignored_among(self, paths: Collection[str]) -> set[str]:
        """Those still on disk that git now ignores: they were handed over, not deleted."""
        names = [os.fsencode(p[len(join(self.top, "")) :]) for p in paths if os.path.lexists(p)]
        if not names:
            return set()
        found = self._git("check-ignore", "--stdin", "-z", given=b"\0".join(names), fine=1)
        return {join(self.top, name) for name in found.split("\0") if name}
