import errno
import json
import os
import shutil
import stat
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import masklint
from masklint.fixing.store import Store
from masklint.testing import write_files
from tests.drawing import PROJECT, load, masks_only, photo, rgb, saved, shapes, snapshot, sound

#: Every call by which a fix or an undo changes the disk.
STEPS = ("replace", "remove", "fsync", "mkdir", "rmdir", "chmod", "unlink", "utime")


@pytest.fixture
def faulty(data):
    files = {"masks/0.jpg": shapes(0), "masks/1.png": rgb(shapes(1)), "train.txt": b"masks/0.jpg\n"}
    return write_files(data, files | {f"images/{n}.jpg": photo() for n in range(2)})


def interrupted(action, step, failure):
    """Run `action` in a child that fails at its `step`th change. False if it had fewer."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    calls = 0

    def sabotage(real):
        def call(*arguments, **options):
            nonlocal calls
            calls += 1
            if calls == step + 1 and failure is None:
                os._exit(9)  # as after kill -9, nothing gets to clean up
            if calls == step + 1:
                raise failure
            return real(*arguments, **options)

        return call

    for name in STEPS:
        setattr(os, name, sabotage(getattr(os, name)))
    try:
        action()
    finally:
        os._exit(calls > step)


def undo_all(folder):
    with pytest.raises(masklint.MasklintError, match="Nothing to undo"):
        for _ in range(4):
            assert not masklint.undo(folder).refused


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "failure",
    [None, KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")],
    ids=["kill", "ctrl-c", "full"],
)
@pytest.mark.parametrize("first", ["fix", "undo"])
@pytest.mark.parametrize("then", ["fix", "undo"])
def test_a_fault_at_any_step_loses_nothing(faulty, failure, first, then):
    old = snapshot(faulty)
    masklint.fix(faulty, encoding="0/255")
    new = snapshot(faulty)
    for step in range(200):
        shutil.rmtree(folder := faulty.parent / "trial", ignore_errors=True)
        write_files(folder, old)
        if first == "undo":
            masklint.fix(folder, cache=False, encoding="0/255")
        options = {"cache": False, "encoding": "0/255"} if first == "fix" else {}
        if not interrupted(lambda: getattr(masklint, first)(folder, **options), step, failure):  # noqa: B023
            break
        now = snapshot(folder)
        assert all(content in (old.get(name), new.get(name)) for name, content in now.items())
        stems = {name.partition(".")[0] for name in now} - {"masklint"}
        assert stems == {name.partition(".")[0] for name in old}
        if then == "fix":
            masklint.fix(folder, cache=False, encoding="0/255")
            assert snapshot(folder) == new, step
        undo_all(folder)
        assert snapshot(folder) == old, step
    assert 10 < step < 199


def test_originals_are_durable_before_any_file_is_replaced(faulty, monkeypatch):
    synced, fsync, replace = [], os.fsync, os.replace

    def watch(source, target):
        if ".masklint" not in str(target):
            run = faulty / ".masklint/originals/0001"
            assert {
                (run / name).stat().st_ino for name in ("originals.zip", "journal.json", "")
            } <= set(synced)
        replace(source, target)

    monkeypatch.setattr(
        os, "fsync", lambda file: (fsync(file), synced.append(os.fstat(file).st_ino))
    )
    monkeypatch.setattr(os, "replace", watch)
    assert len(masklint.fix(faulty).fixed) == 2


def test_originals_are_an_ordinary_zip_that_no_image_glob_or_git_sees(faulty):
    before = snapshot(faulty)
    masklint.fix(faulty)
    with zipfile.ZipFile(faulty / ".masklint/originals/0001/originals.zip") as archive:
        assert archive.read("masks/0.jpg") == before["masks/0.jpg"]
    assert not [
        path for path in (faulty / ".masklint").rglob("*") if path.suffix in (".png", ".jpg")
    ]
    assert (faulty / ".masklint/.gitignore").read_text() == "*\n"


def test_the_store_stays_out_of_a_folder_of_pictures(data):
    masklint.fix(write_files(data, {"a.jpg": photo(), "a_mask.png": shapes()}))
    assert sorted(os.listdir(data)) == ["a.jpg", "a_mask.png"]
    assert masklint.undo(data).restored == ["a_mask.png"]


def test_nothing_changes_if_the_originals_cannot_be_kept(faulty):
    before = snapshot(faulty)
    with pytest.raises(masklint.MasklintError, match="--backup-dir"):
        masklint.fix(faulty, backup_dir=faulty / "train.txt")
    assert snapshot(faulty) == before


def test_a_backup_dir_on_another_disk(faulty, monkeypatch):
    before, replace = snapshot(faulty), os.replace

    def refuse_to_cross(source, target):
        if ("elsewhere" in source) != ("elsewhere" in target):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse_to_cross)
    assert len(masklint.fix(faulty, backup_dir=faulty.parent / "elsewhere").fixed) == 2
    masklint.undo(faulty / "masks", backup_dir=faulty.parent / "elsewhere")
    assert (snapshot(faulty), (faulty / ".masklint").exists()) == (before, False)


def test_runs_are_undone_in_turn_from_the_masks_or_above(faulty):
    states = [snapshot(faulty)]
    for encoding in ("0/255", "0/1"):
        masklint.fix(faulty, encoding=encoding)
        states.append(snapshot(faulty))
    for path, state in ((faulty / "masks", states[1]), (faulty.parent, states[0])):
        masklint.undo(path)
        assert snapshot(faulty) == state


def test_undo_keeps_a_later_edit_and_its_original(faulty, cli):
    before = snapshot(faulty)
    masklint.fix(faulty)
    fixed = snapshot(faulty)["masks/1.png"]
    write_files(faulty, {"masks/1.png": (edit := saved(shapes(9)))})
    assert cli("undo").status == 1
    assert snapshot(faulty) == before | {"masks/1.png": edit}
    write_files(faulty, {"masks/1.png": fixed})
    assert cli("undo").status == 0
    assert snapshot(faulty) == before


def test_undo_does_not_restore_damaged_originals(faulty):
    masklint.fix(faulty)
    fixed = snapshot(faulty)
    (faulty / ".masklint/originals/0001/originals.zip").write_bytes(b"\0" * 9999)
    assert len(masklint.undo(faulty).refused) == 2
    assert snapshot(faulty) == fixed


def test_two_runs_cannot_interleave(faulty):
    before = snapshot(faulty)
    with Store(faulty.as_posix()).locked():
        other = subprocess.run(
            [sys.executable, "-m", "masklint", "fix"], capture_output=True, text=True
        )
    assert (other.returncode, "Another masklint" in other.stderr, snapshot(faulty)) == (
        2,
        True,
        before,
    )


def test_a_file_that_changes_mid_run_is_left(faulty):
    edit = saved(shapes(9), "JPEG")

    def meddle(label, done, total):
        if label == "Fixing masks" and done == total:
            (faulty / "masks/0.jpg").write_bytes(edit)

    result = masklint.fix(faulty, progress=meddle)
    assert [one.path for one in result.refused] == ["masks/0.jpg"]
    assert (faulty / "masks/0.jpg").read_bytes() == edit


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and modes")
def test_links_are_not_written_through_and_modes_are_kept(data):
    cache = write_files(
        data.parent / "dvc",
        {"a.png": rgb(shapes(0)), "b.png": rgb(shapes(1)), "more/c.png": rgb(shapes(2))},
    )
    masks_only(data, rgb(shapes(3)))
    os.link(cache / "a.png", data / "masks/hard.png")
    (data / "masks/soft.png").symlink_to(cache / "b.png")
    (data / "masks/val").symlink_to(cache / "more")
    (data / "masks/0.png").chmod(0o640)
    before = snapshot(cache)
    result = masklint.fix(data)
    assert (len(result.fixed), [one.path for one in result.refused]) == (3, ["masks/val/c.png"])
    assert snapshot(cache) == before
    assert stat.S_IMODE((data / "masks/0.png").stat().st_mode) == 0o640
    masklint.undo(data)
    assert (data / "masks/soft.png").readlink() == cache / "b.png"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("path", "../out.png"),
        ("path", "{tmp}/out.png"),
        ("path", "link/out.png"),
        ("path", ".git/a.png"),
        ("path", "run.py"),
        ("root", ".."),
    ],
)
@pytest.mark.parametrize("command", ["undo", "fix"])
def test_a_downloaded_journal_cannot_write_outside(faulty, cli, key, value, command):
    masklint.fix(faulty)
    (faulty / "link").symlink_to(faulty.parent)
    run = faulty / ".masklint/originals/0001"
    journal = json.loads((run / "journal.json").read_text())
    (journal if key == "root" else journal["entries"][0])[key] = value.format(tmp=faulty.parent)
    (run / "journal.json").write_text(json.dumps(journal))
    (run / "staging").mkdir()
    outcome = cli(command)
    assert (outcome.status, "no file of this dataset" in outcome.err) == (2, True)
    assert os.listdir(faulty.parent) == ["data"]


def test_a_linked_store_is_refused(faulty, cli):
    (outside := faulty.parent / "outside").mkdir()
    (faulty / ".masklint").symlink_to(outside)
    assert (cli("fix").status, os.listdir(outside)) == (2, [])


@pytest.mark.parametrize(
    "files",
    [
        {"masklint.toml": b'masks = ["../private"]'},
        {"masklint.toml": b'pairs = "p.txt"', "p.txt": b"images/0.jpg ../private/0.png"},
    ],
)
def test_a_downloaded_config_or_list_cannot_write_outside(data, cli, files):
    before = snapshot(write_files(data.parent / "private", {"0.png": shapes()}))
    write_files(data, sound() | files)
    cli("fix")
    assert snapshot(data.parent / "private") == before
    assert sorted(os.listdir(data.parent)) == ["data", "private"]


def test_formats_of_version_1_still_open(data):
    """fixtures/stored-v1 was written once, and is never regenerated."""
    shutil.copytree(PROJECT / "fixtures/stored-v1", data, dirs_exist_ok=True)
    (data / "store").rename(data / ".masklint")
    assert masklint.check(data, strict=True).ok  # the baseline accepts its empty mask
    assert not masklint.fix(data).fixed  # the choice of 0/255 holds
    assert masklint.undo(data).restored == ["masks/0.jpg"]
    assert np.array_equal(load(data / "masks/0.jpg") > 127, shapes() > 0)
