import shutil
import subprocess
import sys

import pytest

from masklint.testing import write_files
from tests.drawing import load, photo, rgb, shapes, sound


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


def install_hook(folder, command):
    hook = folder / ".git/hooks/pre-commit"
    hook.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m masklint {command} --staged\n')
    hook.chmod(0o755)


def commit(*paths):
    """What the hook said if it stopped the commit, and else nothing."""
    git("add", "--", *paths)
    done = git("commit", "-m", "change", check=False)
    return done.stderr if done.returncode else ""


@pytest.fixture
def repository(data):
    """Code, doc pictures, and a dataset that already has one fault."""
    files = sound(4, prefix="set/") | {"set/masks/3.png": rgb(shapes(3))}
    write_files(
        data,
        files
        | {
            "README.md": b"",
            "train.py": b"",
            "docs/mask_example.jpg": shapes(),
            "logo.png": rgb(shapes()),
        },
    )
    git("init", "-b", "main")
    commit(".")
    install_hook(data, "check")
    return data


def test_unrelated_changes_pass(repository):
    files = {
        "README.md": b"new",
        "docs/mask_2.jpg": shapes(),
        "set/images/9.jpg": photo(),
        "set/masks/9.png": shapes(),
    }
    write_files(repository, files)
    assert [commit("README.md"), commit("docs"), commit("set")] == ["", "", ""]


def test_a_bad_mask_is_stopped_in_a_few_lines(repository):
    write_files(repository, {"set/masks/0.png": rgb(shapes())})
    said = commit("set")
    assert ("set/masks/0.png" in said, "3.png" in said, len(said.splitlines()) <= 4) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("arguments", "rule"),
    [
        (["set/masks/0.png"], "missing-mask"),
        (["--cached", "set/masks/0.png"], "missing-mask"),
        (["-r", "set/masks"], "missing-mask"),
        (["set/images/0.jpg"], "missing-image"),
    ],
)
def test_a_deletion_is_stopped(repository, arguments, rule):
    git("rm", *arguments)
    assert rule in commit()


def test_a_pair_may_be_deleted_or_renamed_together(repository):
    git("rm", "set/masks/0.png", "set/images/0.jpg")
    git("mv", "set/masks/1.png", "set/masks/8.png")
    git("mv", "set/images/1.jpg", "set/images/8.jpg")
    assert commit() == ""


def test_an_image_whose_mask_was_not_staged_is_stopped(repository):
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.png": shapes()})
    assert "missing-mask" in commit("set/images")
    assert commit("set/masks") == ""


def test_a_staged_image_answers_for_its_mask(repository):
    write_files(repository, {"set/images/0.jpg": photo()[:50]})
    assert "size-mismatch" in git("commit", "-am", "crop", check=False).stderr


def test_it_works_in_a_linked_worktree(repository, monkeypatch):
    git("worktree", "add", "../other")
    monkeypatch.chdir(write_files(repository.parent / "other", {"set/masks/0.png": rgb(shapes())}))
    assert "channel-count" in commit("set")


def test_with_nothing_staged_everything_counts(repository, cli):
    assert "set/masks/3.png" in cli("check", "--staged").out


def test_amending_a_message_is_not_stopped(repository):
    assert git("commit", "--amend", "-m", "better words", check=False).returncode == 0


def test_since_a_ref(repository, cli):
    git("switch", "-c", "feature")
    assert cli("check", "--since", "main").status == 0
    write_files(repository, {"set/masks/0.png": rgb(shapes())})
    git("commit", "--no-verify", "-am", "spoil")
    findings = cli("check", "--since", "main", "--output-format", "json").json["findings"]
    assert [finding["path"] for finding in findings] == ["set/masks/0.png"]
    assert cli("check", "--since", "no-such-ref").status == 2


def test_data_that_git_ignores(repository):
    write_files(
        repository, {".gitignore": b"set/images/\nbig/\n"} | sound(prefix="big/", extension="jpg")
    )
    git("rm", "-r", "--cached", "set/images")
    write_files(repository, {"set/masks/0.png": shapes(7)})
    assert commit(".") == ""
    write_files(repository, {"big.dvc": b"outs: []"})
    assert "jpeg-artefacts" in commit("big.dvc")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_git_lfs(repository):
    git("lfs", "install", "--local")
    git("lfs", "track", "set/masks/9.png")
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.png": shapes()})
    assert commit(".") == ""
    assert git("show", "HEAD:set/masks/9.png").stdout.startswith("version https://git-lfs")


def test_the_fixing_hook_keeps_paths_and_encoding(repository):
    install_hook(repository, "fix")
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.jpg": shapes()})
    assert "git add" in commit("set")
    assert git("status", "--porcelain").stdout.split() == [
        "A",
        "set/images/9.jpg",
        "AM",
        "set/masks/9.jpg",
    ]
    assert (load(repository / "set/masks/9.jpg") == shapes()).all()
    assert commit("set") == ""
