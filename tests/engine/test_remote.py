"""Zip files, S3 and Dask. Every server is started here, on the loopback address."""

import os
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest

import masklint
from masklint.testing import write_files
from tests.drawing import photo, rgb, saved, shapes, sound


def faulty(folder):
    files = (
        sound(4, prefix="train/", extension="jpg")
        | sound(2, prefix="val/")
        | {"val/masks/7.png": rgb(shapes())}
    )
    files["val/images/0.jpg"] = files["train/images/0.jpg"] = photo()
    return write_files(folder, files | {f"predictions/train/{n}.png": shapes(n) for n in range(4)})


def as_if_local(findings, prefix):
    return [
        replace(
            f, path=f.path.replace(prefix, ""), message=f.message.replace(prefix, ""), details={}
        )
        for f in findings
    ]


def assert_same_as_local(place, cli):
    local = as_if_local(masklint.check(".", deep=True).findings, "")
    assert {"jpeg-artefacts", "missing-image", "split-leakage"} <= {
        finding.rule for finding in local
    }
    for _ in ("cold", "warm"):
        assert as_if_local(masklint.check(place, deep=True).findings, f"{place}/") == local
    assert masklint.check(f"{place}/train/masks").sets[0].paired == 4
    scores = [masklint.evaluate(at, f"{at}/predictions").sets[0].before for at in (".", place)]
    assert scores[0] == scores[1] == masklint.evaluate(place, "predictions").sets[0].before
    assert cli("report", place, "-o", "../audit.html").status == 1
    assert "local folder" in cli("fix", place).err
    assert cli("check", f"{place}/nothing").status == 2


def test_a_zip_file(data, cli):
    shutil.make_archive(data.parent / "set", "zip", faulty(data).parent, "data")
    assert_same_as_local("../set.zip/data", cli)
    assert masklint.check("../set.zip").sets[0].masks == 7


def test_a_broken_zip_file(data, cli):
    (data / "set.zip").write_bytes(b"PK half a download")
    outcome = cli("check", "set.zip")
    assert (outcome.status, "set.zip" in outcome.err) == (2, True)


@pytest.fixture
def s3(monkeypatch):
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    store = S3FileSystem(skip_instance_cache=True)
    bucket = f"bucket-{os.urandom(4).hex()}"
    store.mkdir(bucket)
    yield store, bucket
    server.stop()


def test_s3(data, cli, s3):
    store, bucket = s3
    store.put(str(faulty(data)), f"{bucket}/set", recursive=True)
    assert_same_as_local(f"s3://{bucket}/set", cli)
    store.pipe(f"{bucket}/set/val/masks/1.png", b"")
    assert "unreadable-file" in repr(masklint.check(f"s3://{bucket}/set"))


def test_a_listing_of_several_pages_is_complete(s3):
    store, bucket = s3
    store.pipe({f"{bucket}/masks/{n}.png": saved(shapes(side=16)) for n in range(1010)})
    assert masklint.check(f"s3://{bucket}").sets[0].masks == 1010


def test_of_an_image_only_a_little_is_fetched(s3, monkeypatch):
    store, bucket = s3
    image = saved(np.random.default_rng(0).integers(0, 256, (600, 600, 3), np.uint8))
    store.pipe({f"{bucket}/images/a.png": image, f"{bucket}/masks/a.png": saved(shapes(side=600))})
    ranges, call = [], type(store)._call_s3

    async def watch(self, method, *arguments, **options):
        if method == "get_object" and "images" in options["Key"]:
            ranges.append(options["Range"].removeprefix("bytes=").split("-"))
        return await call(self, method, *arguments, **options)

    monkeypatch.setattr(type(store), "_call_s3", watch)
    assert masklint.check(f"s3://{bucket}").ok
    assert 0 < sum(int(last) - int(first) for first, last in ranges) < len(image) / 10


def test_dask_gives_local_results_though_a_worker_is_killed(data, cli):
    from distributed import LocalCluster

    mask = saved(shapes(side=512), "JPEG")
    write_files(faulty(data), {f"more/masks/{n}.jpg": mask for n in range(600)})
    local = masklint.check(data, cache=False)
    options = {
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 60,
    }
    with LocalCluster(n_workers=2, **options) as cluster:
        killed = threading.Event()

        def kill_one(label, done, total):
            if total > 600 > done and not killed.is_set():
                os.kill(cluster.workers[0].pid, 9)
                killed.set()

        address = cluster.scheduler_address
        assert (
            masklint.check(data, scheduler=address, cache=False, progress=kill_one, jobs=2) == local
        )
        assert killed.is_set()
        assert cli("eval", "--scheduler", address).out == cli("eval").out


def test_a_public_bucket_needs_no_credentials(s3, monkeypatch, tmp_path):
    store, bucket = s3
    store.call_s3("put_bucket_acl", Bucket=bucket, ACL="public-read")
    store.pipe_file(f"{bucket}/masks/0.png", saved(shapes()), ACL="public-read")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    result = masklint.check(f"s3://{bucket}")
    assert (result.sets[0].masks, result.findings) == (1, [])
