"""`probe-loader` on files: expressions, output, and code that misbehaves."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import masklint
from masklint.testing import write_files
from tests.drawing import PROJECT, masks_only, rgb, shapes

CODE = """
from tests.loaders.made_up import Loader, as_jpeg, flip, resized, separately

class Shapes(Loader):
    def __init__(self, *steps):
        super().__init__(*steps, length=6)

class Needy(Shapes):
    def __init__(self, root, train=True):
        super().__init__()

class Broken(Shapes):
    def __getitem__(self, index):
        if index == 2:
            open("masks/2.png")
        if index == 3:
            raise SystemExit(0)
        return None if index == 4 else super().__getitem__(index)

def stream():
    yield from Shapes()
    raise ValueError("bad record")

def make():
    return Shapes()

splits = {"train": Shapes()}
"""


@pytest.fixture
def probe(data, cli):
    (data / "code.py").write_text(CODE)
    return lambda expression, *options: cli("probe-loader", f"code.py:{expression}", *options)


@pytest.mark.parametrize(
    "expression",
    ["Shapes", "make", "splits['train']", 'Needy("C:/data", train=False)', "list(Shapes())[1:3]"],
)
def test_expressions(probe, expression):
    outcome = probe(expression)
    assert (outcome.status, outcome.out.splitlines()[-1]) == (0, "No problems found.")


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("", "code.py:Shapes("),
        ("Shape()", "Did you mean 'Shapes'"),
        ("Needy", "Needy(root=...)"),
        ("Needy(", "Quote all of it"),
        ("Needy(data)", "NameError"),
        ("splits", "is a dict ('train')"),
        ("3", "has no items"),
        ("[(image, 1) for image, _ in Shapes()]", "do not hold an image and a mask"),
    ],
)
def test_what_cannot_be_probed_is_exit_2(probe, expression, says):
    outcome = probe(expression)
    assert (outcome.status, says in outcome.err) == (2, True), outcome.err


def test_a_crash_names_its_item_and_line(probe):
    outcome = probe("Broken", "--output-format", "json")
    found = outcome.json["findings"]
    assert (outcome.status, outcome.json["sets"][0]["masks"]) == (1, 3)
    assert [(f["rule"], f["path"], f["member"]) for f in found] == [
        ("item-crash", "code.py", index) for index in (2, 3, 4)
    ]
    assert 'at code.py:15 `open("masks/2.png")`' in found[0]["message"]
    assert len({finding["id"] for finding in found}) == 3
    assert "item 6  ValueError: bad record" in probe("stream").out


def test_jpeg_noise_is_not_blamed_on_a_nearest_resize_alone(probe):
    out = probe("Loader(as_jpeg, resized(160, True), values=(255,), length=6)").out
    assert "JPEG noise in the files" in out and "(interpolation)" not in out


def test_the_last_item_is_always_tried():
    class OneTooLong(list):
        def __len__(self):
            return super().__len__() + 1

    items = OneTooLong([(rgb(shapes()), shapes() > 0)] * 5000)
    assert [f.member for f in masklint.check_loader(items, samples=8).findings] == [5000]


def test_random_augmentation_gives_the_same_findings_again(probe):
    first, second = (probe("Shapes(separately(flip))", "--output-format", "json") for _ in "12")
    assert first.json["findings"] and first.json == second.json


@pytest.mark.parametrize("name", ["text", "concise", "json", "github", "sarif", "csv"])
def test_each_format_tells_of_an_empty_loader(probe, name):
    outcome = probe("[]", "--output-format", name)
    assert (outcome.status, "lists the files" in outcome.out) == (1, True)


def test_options(probe, data):
    (data / "masklint.toml").write_text("classes = [0, 7]\n")
    assert probe("Shapes").status == 0
    assert probe("Shapes", "--config", "masklint.toml").status == 1
    assert (
        probe("Shapes", "--classes", "0,2-7", "--ignore", "unknown-class,stray-values").status == 0
    )
    assert "2 masks of 6" in probe("Shapes", "--samples", "2").out
    some_empty = ("[*Shapes(), *Loader(values=(), length=1)]", "--select", "empty-mask")
    assert (probe(*some_empty).status, probe(*some_empty, "--strict").status) == (0, 1)


def test_further_maps_are_accounted_for(probe):
    outcome = probe("Shapes(lambda i, m: (i, m, m))", "--output-format", "json")
    assert outcome.json["unchecked"][0]["reason"] == "item[2] was not taken for the mask"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("import sys; sys.exit(0)", "__main__"),
        (
            "import argparse as a; p = a.ArgumentParser(); p.add_argument('x'); p.parse_args()",
            "__main__",
        ),
        ("input()", "EOFError"),
        ("import not_installed", "environment"),
        ("def", "SyntaxError"),
    ],
)
def test_a_file_that_does_not_load(data, cli, line, says):
    (data / "train.py").write_text(line)
    outcome = cli("probe-loader", "train.py:data")
    assert (outcome.status, says in outcome.err) == (2, True), outcome.err


def test_a_noisy_file_in_a_package_leaves_the_json_clean(data):
    (data / "project/sets").mkdir(parents=True)
    (data / "project/paths.py").write_text("ROOT = '..'")
    (data / "project/sets/base.py").write_text(CODE)
    (data / "project/sets/shapes.py").write_text(
        "import os, paths\nfrom .base import Shapes\n"
        "os.write(1, b'loading'); os.chdir(paths.ROOT)\n"
        "data = Shapes(lambda *item: print('item') or item)\n"
    )
    target = ["probe-loader", "project/sets/shapes.py:data", "--output-format", "json"]
    outcome = subprocess.run(
        [sys.executable, "-m", "masklint", *target],
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": str(PROJECT)},
    )
    assert (outcome.returncode, outcome.stdout[:10]) == (0, '{"version"')
    assert "loading" not in outcome.stdout and not list(data.rglob("__pycache__"))


def test_a_findings_id_is_the_same_from_any_folder(data, cli, monkeypatch):
    def ids(path):
        return [f["id"] for f in cli("check", path, "--output-format", "json").json["findings"]]

    masks_only(data, rgb(shapes()), rgb(shapes(1)))
    before = ids(".")
    write_files(data, {"masks/0.png": shapes()})
    monkeypatch.chdir(data.parent)
    assert len(set(before)) == 2 and ids("data") == before[1:]


def test_the_page_on_all_zero_metrics_shows_real_output(data, cli):
    page = (PROJECT / "docs/all-zero.md").read_text()
    (data / "loader.py").write_text(re.search(r"```python\n(# loader.py.*?)```", page, re.S)[1])
    command, shown = re.search(r"```console\n\$ masklint (.*?)\n(.*?)```", page, re.S).groups()
    shutil.copytree(PROJECT / "fixtures/demo", data / "fixtures/demo")
    assert cli(*shlex.split(command)).out == shown
