import os
from pathlib import Path

import pytest

from masklint.testing import write_files
from tests.drawing import rgb, shapes, sound
from tests.end_to_end.repositories import commit, git, install_hook


@pytest.fixture
def repository(data, monkeypatch):
    """Code, doc pictures, and a dataset that already has one fault."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    for name in [name for name in os.environ if name.startswith("PRE_COMMIT")]:
        monkeypatch.delenv(name)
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
