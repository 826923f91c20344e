"""Whatever is in the folder, every command gives a right result or names the cause."""

import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import masklint
from masklint.testing import write_files
from tests.drawing import faults, photo, rgb, saved, shapes, snapshot, sound
from tests.formats.test_reading import npy, png

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="needs Linux's file names and limits"
)
COMMANDS = [
    *(
        ["check", "--deep", "--output-format", form]
        for form in ("text", "json", "concise", "github", "sarif", "csv")
    ),
    ["pairs", "-v"],
    ["eval", "-v"],
    ["eval", "--predictions", "masks", "--output-format", "csv"],
    ["report", "-o", "../audit.html"],
    ["report", "--output-format", "markdown"],
    ["fix", "--dry-run", "-v"],
    ["fix", "--output", "../copy"],
    ["fix", "--unsafe-fixes", "--output-format", "json"],
    ["undo"],
]


def animation(format):
    frames = [Image.fromarray(shapes(seed)) for seed in range(2)]
    return lambda path: frames[0].save(path, format, save_all=True, append_images=frames[1:])


NOISE = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
ODD_FILES = {
    "zero.png": b"",
    "cut.png": saved(shapes())[:120],
    "text.jpg": b"hello",
    "huge.png": png(200_000, 200_000, 8, b""),
    "claims.png": png(60_000, 60_000, 8, b"\0" * 99),
    "pickle.npy": npy(np.array([[print]], object)),
    "moving.gif": animation("GIF"),
    "apng.png": animation("PNG"),
    "cmyk.jpg": lambda path: Image.fromarray(shapes()).convert("CMYK").save(path),
    "dot.png": np.full((1, 1), 255, np.uint8),
    "line.png": shapes()[30:31],
    "noise.png": NOISE,
    "static.png": NOISE[..., 0],
    "floats.npy": NOISE[..., 0] * np.float64(1e300) - 7,
    "nan.npy": np.full((96, 96), np.nan, np.float16),
    "bands.npy": NOISE / 9,
    "big-ids.npy": shapes().astype(np.uint64) << 55,
    "fifo.png": os.mkfifo,
    "loop.png": lambda path: path.symlink_to(path),
    "dangling.png": lambda path: path.symlink_to("gone"),
    "up.png": lambda path: path.symlink_to(".."),
}
ODD_NAMES = [
    "a b",
    "line\nbreak",
    "<b>&",
    "-rf",
    "=1+1",
    "甲状腺",
    "cafe\u0301",
    "caf\udce9",
    "\x1b[31m",
    "[a]*",
]


def survive_everything(cli, data):
    before = snapshot(data)
    for command in COMMANDS:
        outcome = cli(*command)
        assert outcome.status in (0, 1) or re.search(
            "Nothing (to|could)|like photos", outcome.err
        ), (command, outcome.err)
        assert "\x1b" not in outcome.out
    assert snapshot(data) == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_FILES)
@pytest.mark.parametrize("place", ["mask", "image", "only mask"])
def test_an_odd_file(data, cli, name, place):
    stem = name.partition(".")[0]
    files = {} if place == "only mask" else sound(extension="jpg")
    if place == "image":
        files |= {f"images/{name}": ODD_FILES[name], f"masks/{stem}.png": shapes()}
    else:
        files |= {f"masks/{name}": ODD_FILES[name], f"images/{stem}.jpg": photo()}
    write_files(data, files)
    if name == "up.png" and place == "only mask":
        assert cli("check").status == 2
        return
    assert place == "only mask" or ("jpeg-artefacts", "0.jpg") in faults(data)
    survive_everything(cli, data)


def test_odd_names(data, cli):
    for index, name in enumerate(ODD_NAMES):
        write_files(
            data, {f"images/{name}.jpg": photo(shapes(index)), f"masks/{name}.jpg": shapes(index)}
        )
    assert faults(data) == sorted(("jpeg-artefacts", f"{name}.jpg") for name in ODD_NAMES)
    survive_everything(cli, data)
    assert (cli("baseline").status, cli("init").status, cli("check").status) == (0, 0, 0)


def test_files_that_vanish_mid_run(data):
    write_files(data, sound(6))

    def meddle(label, done, total):
        (data / "masks/5.png").unlink(missing_ok=True)

    assert faults(data, progress=meddle) == [("unreadable-file", "5.png")]


def test_an_unreadable_folder_and_a_read_only_dataset(data, monkeypatch):
    # Permissions do not bind root, who may be running the tests.
    write_files(data, sound(prefix="train/", extension="jpg") | sound(prefix="val/"))
    scandir = os.scandir

    def guarded(path):
        if str(path).endswith("val/masks"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded)
        assert ("unreadable-file", "masks") in faults(data)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    result = masklint.fix(data)
    assert (result.fixed, "--output" in result.refused[0].reason) == ([], True)


def start(*arguments, **environment):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    command = [sys.executable, *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | environment, preexec_fn=limit, **streams)


def test_false_headers_under_a_memory_cap_and_an_ascii_terminal(data):
    write_files(data, {f"masks/甲{name}": ODD_FILES[name] for name in ("huge.png", "claims.png")})
    process = start("-m", "masklint", "check", PYTHONIOENCODING="ascii")
    out, err = process.communicate(timeout=60)
    assert (process.returncode, b"2 files cannot be read" in out, err) == (1, True, b"")


def test_a_closed_pipe(data):
    write_files(data, {"masks/a.png": rgb(shapes())})
    with start("-m", "masklint", "check") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 1)


def test_ctrl_c_is_130(data):
    (data / "slow.py").write_text(
        "import sys, time\nprint(file=sys.stderr, flush=True)\ntime.sleep(60)"
    )
    with start("-m", "masklint", "probe-metric", "slow.py") as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), b"Traceback" in process.stderr.read()) == (130, False)


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy PIL"),
        ("check", "scipy skimage jinja2 tifffile fsspec distributed concurrent.futures.process"),
    ],
)
def test_nothing_heavy_is_imported_needlessly(data, command, unwanted):
    write_files(data, sound(10))
    code = f"import sys; from masklint.cli.main import run; run([{command!r}]); print(*sys.modules)"
    modules = set(
        start("-c", code, OPENBLAS_NUM_THREADS="1").communicate(timeout=60)[0].decode().split()
    )
    assert "masklint.cli.main" in modules
    assert not modules & set(unwanted.split())


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_on_a_terminal(data, no_colour):
    write_files(data, {"masks/a.png": rgb(shapes())})
    screen, terminal = os.openpty()
    environment = os.environ | {"NO_COLOR": no_colour}
    subprocess.run(
        [sys.executable, "-m", "masklint", "check"],
        stdout=terminal,
        stderr=terminal,
        env=environment,
    )
    text = os.read(screen, 9999)
    os.close(screen)
    os.close(terminal)
    assert (b"channel-count" in text, b"\x1b[" in text) == (True, not no_colour)
