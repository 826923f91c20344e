"""Driving real git, for the tests of the hook."""

import subprocess
import sys


def git(*arguments, check=True):
    identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    return subprocess.run(
        ["git", *identity, *arguments], capture_output=True, text=True, check=check
    )


def install_hook(folder, command, before=""):
    hook = folder / ".git/hooks/pre-commit"
    hook.write_text(
        f'#!/bin/sh\n{before}\nexec "{sys.executable}" -m masklint {command} --staged\n'
    )
    hook.chmod(0o755)


def force(*paths):
    """Commit without the hook."""
    git("add", "--", *paths)
    git("commit", "--no-verify", "-m", "change")


def commit(*paths):
    """What the hook said if it stopped the commit, and else nothing."""
    git("add", "--", *paths)
    done = git("commit", "-m", "change", check=False)
    return done.stderr if done.returncode else ""
