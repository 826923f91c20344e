"""masklint as users install it, outside the checkout. These tests fetch packages."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from masklint.testing import write_files
from tests.drawing import PROJECT, rgb, shapes, sound
from tests.end_to_end.repositories import git


def run(*command, status=0):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(
        PROJECT / "masklint", folder / "masklint", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("setup.cfg", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, folder)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "all"]):
        git("-C", folder, *arguments)
    return folder


@pytest.fixture(scope="module")
def scripts(clone, tmp_path_factory):
    """The scripts folder of an empty venv, with a wheel that pip built from git installed."""
    venv = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", venv)
    folder = venv / ("Scripts" if os.name == "nt" else "bin")
    run(folder / "python", "-m", "pip", "install", "--no-compile", f"git+{clone.as_uri()}")
    return folder


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)


@pytest.fixture
def checkout(data):
    shutil.copytree(PROJECT / "fixtures", data / "fixtures")
    return data


def test_the_readmes_commands(scripts, checkout):
    lines = [
        line.partition("#")[0].split()
        for block in blocks("README.md", "sh")
        for line in block.splitlines()
    ]
    outputs = {
        words[1]: run(scripts / "masklint", *words[1:], status=words[1] in ("check", "report"))
        for words in lines
        if words[0] == "masklint"
    }
    assert list(outputs) == ["check", "fix", "eval", "undo", "report"]
    assert set(blocks("README.md", "text")[0].splitlines()) - {"..."} <= set(
        outputs["check"].splitlines()
    )
    assert "Not ready to train" in (checkout / "audit.html").read_text()


def test_the_docs_show_real_output(scripts, checkout):
    for block in blocks("docs/all-zero.md", "text"):
        command, _, shown = block.partition("\n")
        assert shown in run(
            scripts / "masklint", *command.split()[2:], status="eval" not in command
        )
    assert (
        run(scripts / "masklint", "rules", "--output-format", "markdown")
        == (PROJECT / "docs/rules.md").read_text()
    )


def test_the_api_examples_run_as_unguarded_scripts(scripts, checkout):
    (checkout / "script.py").write_text("\n".join(blocks("docs/api.md", "python")))
    assert "non-binary" in run(scripts / "python", "script.py")


def test_the_example_plugin(scripts, checkout, monkeypatch):
    run(scripts / "python", "-m", "pip", "install", "--target", "site", "./fixtures/example-plugin")
    monkeypatch.setenv("PYTHONPATH", str(checkout / "site"))
    write_files(checkout, {"set/masks/a.png": 255 - shapes()})
    assert "1 mask extends to the border" in run(scripts / "masklint", "check", "set")
    (checkout / "test_plugin.py").write_text(blocks("docs/plugins.md", "python")[-1])
    assert "2 passed" in run(sys.executable, "-m", "pytest", "test_plugin.py")

    source = checkout / "site/masklint_border.py"
    original = source.read_text()
    for old, new, says in (
        ("inside = ", "inside = 1 // 0 + ", "'touches-border' (masklint_border) crashed on"),
        ("pixels = ", "pixels = 1 // 0 + ", "'touches-border' (masklint_border) crashed:"),
        (
            "from masklint",
            "from nowhere",
            "'touches-border' (masklint_border:TouchesBorder) failed to load",
        ),
    ):
        source.write_text(original.replace(old, new))
        # Bytecode is trusted if its source has the same size and second.
        shutil.rmtree(checkout / "site/__pycache__", ignore_errors=True)
        assert says in run(scripts / "masklint", "check", "set", status=2)


def test_pre_commit_try_repo(clone, data, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(data.parent / "pre-commit"))
    write_files(data, sound() | {"masks/0.png": rgb(shapes())})
    git("init")
    git("add", ".")
    said = run(sys.executable, "-m", "pre_commit", "try-repo", clone, status=1)
    assert ("channel-count" in said, "fixed 1 as 0/255" in said) == (True, True)
