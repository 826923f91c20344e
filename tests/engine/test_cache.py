import contextlib
import os
import sqlite3
from pathlib import Path

import pytest

import masklint
from masklint.engine import jobs
from masklint.engine.cache import Cache
from masklint.testing import write_files
from tests.drawing import changed, faults, photo, saved, shapes, sound


@pytest.fixture
def decodes(monkeypatch):
    calls, real = [], jobs.read_raster
    monkeypatch.setattr(
        jobs, "read_raster", lambda file, limit: (calls.append(file.name), real(file, limit))[1]
    )
    return calls


@pytest.fixture
def database():
    return Path(os.environ["MASKLINT_CACHE_DIR"], "records.sqlite")


def test_each_mask_is_decoded_once_and_no_image_at_all(data, decodes):
    write_files(
        data,
        {
            name.replace("masks", "segmentation"): mask
            for name, mask in sound(8, extension="jpg").items()
        },
    )
    cold = masklint.check(data)
    assert sorted(decodes) == sorted(map(str, (data / "segmentation").iterdir()))
    assert masklint.check(data) == cold
    assert len(decodes) == 8


def test_a_change_that_keeps_size_and_time_is_seen(data):
    write_files(data, sound(extension="bmp"))
    assert faults(data) == []
    status = (path := data / "masks/0.bmp").stat()
    path.write_bytes(saved(shapes() * 0, "BMP"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    write_files(data, {"images/1.jpg": photo()[:50]})
    assert faults(data) == [("empty-mask", "0.bmp"), ("size-mismatch", "1.bmp")]


def test_a_changed_option_version_or_partner_is_seen(data, decodes, monkeypatch):
    write_files(
        data, sound(6) | {"masks/0.png": changed(shapes(), (slice(88, 91), slice(10, 90, 10)), 255)}
    )
    assert faults(data, deep=True) == [("specks", "0.png")]
    (data / "masklint.toml").write_text("[rules.specks]\nmax-area = 2")
    write_files(data, {"masks/1.png": shapes(1)[::-1]})
    assert faults(data, deep=True) == [("misaligned-mask", "1.png")]
    decodes.clear()
    monkeypatch.setattr(masklint, "__version__", "99")
    masklint.check(data)
    assert len(decodes) == 6


@pytest.mark.parametrize("trouble", ["garbage", "flipped", "locked", "folder"])
def test_a_troubled_cache_is_a_miss(data, database, trouble):
    cold = masklint.check(write_files(data, sound(extension="jpg")))
    with contextlib.closing(sqlite3.connect(database, isolation_level=None)) as other:
        if trouble == "garbage":
            database.write_bytes(b"not a database" * 999)
        elif trouble == "flipped":
            other.execute("UPDATE records SET payload = substr(payload, 2)")
        elif trouble == "locked":
            other.execute("BEGIN EXCLUSIVE")
        else:
            database.unlink()
            database.mkdir()
        assert masklint.check(data) == cold


def test_it_stays_bounded_and_keeps_the_newest(database):
    cache = Cache(str(database.parent), max_bytes=200_000)
    for batch in range(30):
        cache.store(1, [(f"{batch}/{n}", "stamp", b"x" * 500) for n in range(100)])
    assert database.stat().st_size < 400_000
    assert list(cache.load(1, {"0/0": "stamp", "29/99": "stamp"})) == ["29/99"]
