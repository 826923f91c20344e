"""The published hooks under real pre-commit. Only their environment is swapped for this one."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from masklint.testing import write_files
from tests.drawing import load, photo, rgb, shapes, sound
from tests.end_to_end.repositories import commit, force, git

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
HOOKS = {hook["id"]: hook for hook in msgspec.yaml.decode(MANIFEST.read_bytes())}
BAD, GOOD = {"set/masks/0.png": rgb(shapes())}, {"set/masks/0.png": shapes(7)}


def pre_commit(*arguments):
    command = [sys.executable, "-m", "pre_commit", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout


@pytest.fixture
def use(repository, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(repository.parent / "pre-commit"))

    def configure(name, exclude="^$", **overrides):
        hook = HOOKS[name] | {"language": "system"} | overrides
        hook["entry"] = f"{shlex.quote(sys.executable)} -m {hook['entry']}"
        config = {"exclude": exclude, "repos": [{"repo": "local", "hooks": [hook]}]}
        write_files(repository, {".pre-commit-config.yaml": json.dumps(config).encode()})
        force(".")
        pre_commit(
            "install", "--overwrite", "-t", "pre-commit", "-t", "commit-msg", "-t", "pre-push"
        )

    return configure


def test_init_prints_the_published_hook(repository, cli):
    snippet = "repos:" + cli("init", "set").out.partition("repos:")[2]
    printed = msgspec.yaml.decode(snippet)["repos"][0]["hooks"][0]
    differing = {key for key, value in HOOKS["masklint"].items() if printed.get(key) != value}
    assert differing == {"description", "language", "minimum_pre_commit_version"}


@pytest.mark.parametrize("options", [{}, {"exclude": "^set/"}, {"args": ["--strict", "set"]}])
def test_a_commit(repository, use, options):
    use("masklint", **options)
    write_files(repository, BAD | {"README.md": b"new", "-n.txt": b""})
    git("add", "--", "README.md", "-n.txt")
    said = git("commit", "-m", "words").stderr
    assert (said.count("Passed"), "No problems" in said) == (1, False)
    assert "channel-count" in commit("set")
    git("reset", "--hard")
    git("rm", "set/masks/0.png")
    assert "missing-mask" in commit()
    assert "missing-mask" in pre_commit("run")[1]


def test_a_warning_is_shown(repository, use):
    use("masklint")
    write_files(repository, {"set/masks/0.png": shapes() * 0})
    assert "empty-mask" in git("commit", "-am", "empty").stderr


def test_named_files(repository, use):
    use("masklint")
    write_files(repository, BAD)
    git("add", "set")
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.png": rgb(shapes())})
    assert pre_commit("run", "--files", "README.md")[0] == 0
    for names in (["set/masks/3.png"], ["set/masks/9.png", "set/images/9.jpg"]):
        status, said = pre_commit("run", "--files", *names)
        assert (status, "channel-count  1 mask" in said, names[0] in said) == (1, True, True)
    write_files(repository, GOOD)
    assert pre_commit("run", "--files", "set/masks/0.png")[0] == 0


@pytest.mark.parametrize("exclude", ["^$", "^set/"])
def test_all_files_whatever_is_staged(repository, use, exclude):
    use("masklint", exclude)
    write_files(repository, {"README.md": b"new"})
    git("add", ".")
    assert pre_commit("run")[0] == 0
    status, said = pre_commit("run", "--all-files")
    assert (status, "set/masks/3.png" in said) == (1, True)


def test_a_list_that_pre_commit_splits(repository, use):
    write_files(repository, {f"notes/{'n' * 200}{number}": b"" for number in range(700)})
    use("masklint-fix")
    assert pre_commit("run", "--all-files")[0] == 1
    assert git("diff", "--name-only").stdout.split() == ["set/masks/3.png"]


@pytest.mark.parametrize(
    "overrides", [{}, {"entry": "masklint check --staged", "pass_filenames": False}]
)
def test_a_range_is_judged_at_its_end(repository, use, overrides):
    use("masklint", **overrides)
    for files in ({"README.md": b"new"}, BAD, GOOD):
        write_files(repository, files)
        force(".")
    ranges = [("HEAD~3", "HEAD~2"), ("HEAD~3", "HEAD~"), ("HEAD~3", "HEAD")]
    results = [pre_commit("run", "--from-ref", start, "--to-ref", end) for start, end in ranges]
    assert [status for status, _ in results] == [0, 1, 0]
    assert "channel-count  1 mask" in results[1][1]


def test_a_push(repository, use):
    use("masklint")
    git("init", "--bare", "../remote")
    git("remote", "add", "origin", "../remote")
    assert "set/masks/3.png" in git("push", "origin", "main", check=False).stdout
    git("push", "--no-verify", "origin", "main")
    write_files(repository, {"README.md": b"new"})
    force(".")
    git("push", "origin", "main")
    git("rm", "set/masks/0.png")
    force()
    assert "missing-mask" in git("push", "origin", "main", check=False).stdout


def test_the_fixing_hook_rewrites_only_what_is_named(repository, use):
    write_files(repository, BAD | sound(prefix="big/") | {".gitignore": b"big\n"})
    write_files(repository, {"big/masks/0.png": rgb(shapes())})
    use("masklint-fix")
    for name in ("README.md", ".pre-commit-config.yaml", "no-such-file"):
        assert pre_commit("run", "--files", name)[0] == 0
    assert pre_commit("run", "--files", "set/masks/0.png")[0] == 1
    assert git("diff", "--name-only").stdout.split() == ["set/masks/0.png"]
    assert pre_commit("run", "--all-files")[0] == 1
    assert [load(repository / name).ndim for name in ("set/masks/3.png", "big/masks/0.png")] == [
        2,
        2,
    ]


def test_the_fixing_hook_loses_no_work_to_the_stash(repository, use):
    use("masklint-fix")
    write_files(repository, BAD)
    git("add", "set")
    write_files(repository, {"set/masks/0.png": rgb(shapes(7)), "README.md": b"new"})
    before = git("write-tree").stdout, git("diff", "--binary").stdout
    assert "Failed" in commit()
    assert (git("write-tree").stdout, git("diff", "--binary").stdout) == before
