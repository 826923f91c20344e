"""Time whole masklint processes beside their rivals, on two cores, and print ratios.

Usage: python benchmarks/speed.py [--peers VENV] [--scratch DIR] [--repeat N] [ROW ...]

VENV is a virtual environment with `pip install datumaro medpy`. Without it, their rows are
left out. Runs on Linux and macOS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from drawing import dataset

RIVALS = Path(__file__).with_name("rivals.py")
MASKLINT = [sys.executable, "-m", "masklint"]
IMPORTS = [sys.executable, "-c", "import numpy, PIL.Image, click"]


class Bench:
    def __init__(self, scratch, peers, repeat):
        self.scratch, self.peers, self.repeat = scratch, peers, repeat
        self.environment = {**os.environ, "MASKLINT_CACHE_DIR": str(scratch / "cache")}
        for name in ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            self.environment.pop(name, None)

    def race(self, *commands, before=None, warm=False, cwd=None):
        """The best (seconds, peak MB of any one process) of each command, run in turns."""
        results = [[] for _ in commands]
        for _ in range(self.repeat + warm):
            for command, own in zip(commands, results, strict=True):
                if not warm:
                    shutil.rmtree(self.scratch / "cache", ignore_errors=True)
                if before:
                    before()
                own.append(self._run(command, cwd or self.scratch))
        return [min(own) for own in results]

    def _run(self, command, cwd):
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                command, stdout=output, stderr=output, env=self.environment, cwd=cwd
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            text = output.read()
            if process.returncode not in (0, 1) or b"Traceback" in text or b"ERROR:" in text:
                sys.exit(f"{command} failed:\n{text.decode()[-2000:]}")
        return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)

    def data(self, kind, number):
        return dataset(self.scratch, kind, number)


def rival(name, folder, python=sys.executable):
    return [python, RIVALS, name, folder]


def api(call):
    return [sys.executable, "-c", f"import masklint; masklint.{call}"]


def row(work, own, ratio, target):
    print(f"| {work} | {own[0]:.2f} s | {own[1]:.0f} MB | {ratio} | {target} |", flush=True)


def faster(own, other, name):
    return f"{other[0] / own[0]:.2f}x as fast as {name}"


def costs(own, other, name):
    return f"{own[0] / other[0]:.2f}x {name}"


def binary(bench):
    folder = bench.data("binary", 5000)
    own, floor, script, threads = bench.race(
        [*MASKLINT, "check", folder],
        rival("decode", folder),
        rival("unique", folder),
        api(f"check({str(folder)!r})"),
    )
    work = "Cold `check`, 5,000 binary 512x512 PNG pairs"
    row(work, own, costs(own, floor, "decode-only"), "at most 1.3")
    row("The same", own, faster(own, script, "the `np.unique` script"), "at least 1.6")
    if bench.peers:
        view = folder.parent / "datumaro" / "set"
        if not view.exists():
            for name in ("images", "masks"):
                shutil.copytree(folder / name, view / name, copy_function=os.link)
            labels = {"label_map": {"0": "background", "1": "object"}, "background_label": "0"}
            colours = {"segmentation_colors": [[0, 0, 0], [255, 255, 255]]}
            (view / "dataset_meta.json").write_text(json.dumps(labels | colours))
        command = [
            bench.peers / "bin" / "datum",
            "validate",
            "-t",
            "segmentation",
            f"{view}:common_semantic_segmentation",
        ]
        row("The same", own, faster(own, bench.race(command)[0], "Datumaro"), "at least 6")
    row(
        "The same through the Python API (threads)",
        threads,
        costs(threads, floor, "decode-only"),
        "",
    )


def classes(bench):
    folder = bench.data("classes", 1000)
    own, floor, script = bench.race(
        [*MASKLINT, "check", folder], rival("decode", folder), rival("unique", folder)
    )
    row(
        "Cold `check`, 1,000 multi-class 1024x2048 pairs",
        own,
        costs(own, floor, "decode-only"),
        "at most 1.3",
    )
    row("The same", own, faster(own, script, "the `np.unique` script"), "at least 2")


def other_kinds(bench):
    for kind, number, name in (
        ("jpeg", 5000, "JPEG masks"),
        ("colours", 2000, "RGB colour masks"),
        ("instances", 2000, "16-bit instance masks"),
        ("volumes", 200, "NIfTI volumes, 256x256x128"),
    ):
        folder = bench.data(kind, number)
        own, floor = bench.race([*MASKLINT, "check", folder], rival("decode", folder))
        row(f"Cold `check`, {number:,} {name}", own, costs(own, floor, "decode-only"), "at most 2")


def warm(bench):
    folder = bench.data("binary", 10000)
    own, floor = bench.race([*MASKLINT, "check", folder], IMPORTS, warm=True)
    row("Warm `check`, 10,000 pairs", own, costs(own, floor, "the imports"), "at most 6")


def hook(bench):
    repository = bench.scratch / "repository"
    shutil.rmtree(repository, ignore_errors=True)
    shutil.copytree(bench.data("binary", 10000), repository)

    def git(*arguments):
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        subprocess.run(
            ["git", *identity, "-c", "gc.auto=0", *arguments],
            cwd=repository,
            check=True,
            capture_output=True,
        )

    def touch_five():
        for index in range(5):
            with open(repository / "masks" / f"{index:05}.png", "ab") as file:
                file.write(b"\0")
        git("add", "masks")

    git("init")
    git("add", ".")
    git("commit", "-m", "Add the data")
    own, floor = bench.race(
        [*MASKLINT, "check", "--staged"], IMPORTS, before=touch_five, warm=True, cwd=repository
    )
    row(
        "The hook, five masks staged among 10,000 pairs",
        own,
        costs(own, floor, "the imports"),
        "at most 6",
    )


def fix(bench):
    # One level down: `fix` samples the masks of sister folders, which here are other rows' data.
    source, folder = bench.data("jpeg", 5000), bench.scratch / "fixing" / "project" / "data"

    def restore():
        shutil.rmtree(folder.parent, ignore_errors=True)
        shutil.copytree(source, folder, copy_function=os.link)

    own, script = bench.race([*MASKLINT, "fix", folder], rival("threshold", folder), before=restore)
    row("`fix`, 5,000 JPEG masks", own, faster(own, script, "the threshold script"), "at least 1.5")


def evaluate(bench):
    if bench.peers:
        folder = bench.data("binary", 5000)
        own, script = bench.race(
            [*MASKLINT, "eval", folder, "--predictions", folder.parent / "predictions"],
            rival("medpy", folder, bench.peers / "bin" / "python"),
        )
        row(
            "Cold `eval`, 5,000 pairs, the whole table",
            own,
            faster(own, script, "MedPy's Dice"),
            "at least 2",
        )


def deep(bench):
    folder = bench.data("binary", 5000)
    *own, floor = bench.race(
        [*MASKLINT, "check", "--deep", folder],
        [*MASKLINT, "report", folder],
        rival("decode_both", folder),
    )
    for name, result in zip(("check --deep", "report"), own, strict=True):
        row(
            f"Cold `{name}`, 5,000 pairs",
            result,
            costs(result, floor, "decoding everything"),
            "at most 1.5",
        )


def start(bench):
    *own, floor = bench.race(
        [*MASKLINT, "--help"], [*MASKLINT, "check", bench.data("binary", 10)], IMPORTS
    )
    for name, result in zip(("`--help`", "Cold `check`, ten pairs"), own, strict=True):
        row(name, result, costs(result, floor, "the imports"), "")


def scale(bench):
    for kind, name in (("flat", "two folders"), ("cases", "a folder per case")):
        small, large = bench.race(
            *([*MASKLINT, "check", bench.data(kind, n)] for n in (10_000, 100_000))
        )
        row(
            f"Cold `check`, 100,000 64x64 pairs in {name}",
            large,
            costs(large, small, "10,000 pairs"),
            "about 10; under 1 GB",
        )


def memory(bench):
    for kind, number, megabytes, name in (
        ("huge", 4, 256, "four 16,384x16,384 masks"),
        ("long-volume", 1, 250, "a 512x512x1,000 volume"),
    ):
        (own,) = bench.race([*MASKLINT, "check", bench.data(kind, number)])
        row(
            f"Cold `check`, {name}", own, f"memory {own[1] / megabytes:.2f}x the array", "at most 4"
        )


ROWS = {
    f.__name__: f
    for f in (binary, classes, other_kinds, warm, hook, fix, evaluate, deep, start, scale, memory)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--peers", type=Path)
    parser.add_argument(
        "--scratch", type=Path, default=Path(tempfile.gettempdir(), "masklint-bench")
    )
    parser.add_argument("--repeat", type=int, default=3)
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    arguments.scratch.mkdir(exist_ok=True)
    bench = Bench(arguments.scratch.resolve(), arguments.peers, arguments.repeat)
    print("| Work | Time | Peak memory | Ratio | Target |\n|---|---:|---:|---|---|")
    for name in arguments.rows or ROWS:
        ROWS[name](bench)
