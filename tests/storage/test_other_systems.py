"""What Windows and macOS do differently, as far as it can be simulated."""

import os
import stat
import subprocess
import sys
from types import SimpleNamespace

import pytest

import masklint
from masklint.fixing.files import write_durably
from masklint.storage.paths import ancestors, common_folder, parent
from masklint.testing import write_files
from tests.drawing import PROJECT, masks_only, rgb, shapes, snapshot, sound


def test_the_top_of_a_drive_keeps_its_slash():
    assert ancestors("D:/masks/train") == ["D:/masks/train", "D:/masks", "D:/"]
    assert parent("D:/") == common_folder(["D:/images", "D:/masks"]) == "D:/"


def like_windows(monkeypatch, open_files=()):
    """Refuse to replace or remove a file that is read-only or open."""

    def guarded(function):
        def call(*paths, **options):
            target = paths[-1]
            read_only = os.path.isfile(target) and not os.stat(target).st_mode & stat.S_IWUSR
            if read_only or os.path.basename(target) in open_files:
                error = PermissionError(13, "Access is denied", str(target))
                error.winerror = 5
                raise error
            return function(*paths, **options)

        return call

    for name in ("replace", "remove", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))


@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_read_only_masks_are_fixed_and_restored(data, monkeypatch, extension):
    before = snapshot(write_files(data, sound(extension=extension)))
    for path in (data / "masks").iterdir():
        path.chmod(0o444)
    like_windows(monkeypatch)
    assert len(masklint.fix(data).fixed) == 3
    assert stat.S_IMODE((data / "masks/0.png").stat().st_mode) == 0o444
    masklint.undo(data)
    assert snapshot(data) == before


def test_a_mask_that_is_open_is_named_and_the_next_run_finishes(data, monkeypatch):
    write_files(data, sound())
    open_files = ["1.png"]
    like_windows(monkeypatch, open_files)
    with pytest.raises(masklint.MasklintError, match=r"1\.png is open in another program"):
        masklint.fix(data)
    open_files.clear()
    masklint.fix(data)
    assert (masklint.check(data).sets[0].values, masklint.check(data).ok) == ([0, 1], True)


def test_wildcards_that_the_shell_has_left_are_expanded(data, cli):
    write_files(data, sound() | {"masks/2.png": rgb(shapes())})
    assert [cli("check", pattern).status for pattern in ("masks/[01].png", "masks/*.png")] == [0, 1]


def test_redirected_output_is_utf_8_whatever_the_code_page(data):
    write_files(data, {"masks/甲状腺.png": rgb(shapes())})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(PROJECT)}
    command = [sys.executable, "-m", "masklint", "check", "--output-format", "csv"]
    assert "甲状腺" in subprocess.run(command, env=environment, capture_output=True).stdout.decode()


def test_macos_is_asked_to_flush_the_drives_cache(data, monkeypatch):
    calls = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, command: calls.append(command))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(sys, "platform", "darwin")
    write_durably(str(masks_only(data) / "journal.json"), b"{}")
    assert calls == [51, 51]  # the file, and its folder
