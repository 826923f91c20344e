"""Rules from a file that the user names."""

import multiprocessing
import os
import shlex
from concurrent.futures import ProcessPoolExecutor

import pytest

import masklint
from masklint.cli.suggestions import suggest
from masklint.testing import write_files
from tests.drawing import PROJECT, changed, faults, load, masks_only, shapes, sound

EXAMPLE = PROJECT / "fixtures/example-plugin/masklint_border.py"
SOURCE = '''
from __future__ import annotations

import os
from dataclasses import dataclass

from masklint.rules import Edit, Problem, Rule
from masklint.rules.builtin.specks import Specks


@dataclass(frozen=True)
class BlankRow(Edit):
    row: int

    def apply(self, labels, header):
        labels = labels.copy()
        labels[self.row] = 0
        return labels


class Base(Rule):
    remedy = BlankRow


class TopRow(Base):
    """Foreground in the top row."""

    name = "top-row"

    def measure(self, mask):
        return bool(mask.plane[0].any()), os.getpid(), os.urandom(8).hex()

    def check_mask(self, sample, masks):
        marked, process, token = sample.record.measures[self.name]
        if marked:
            details = {"process": process, "token": token}
            return Problem(sample.path, "marked", details, edit=BlankRow(0))
'''
RULE = "from masklint.rules import Rule\nclass Mine(Rule):\n    "


@pytest.fixture
def plugin(data):
    masks_only(data, changed(shapes(), 0, 255), shapes(1))
    path = data.parent / "my rules.v2.py"
    path.write_text(SOURCE)
    return path


def test_each_file_adds_its_rules(plugin, cli):
    flags = ["--plugin", plugin, "--plugin", EXAMPLE, "--plugin", f"../{plugin.name}"]
    findings = cli("check", *flags, "--output-format", "json").json["findings"]
    assert [finding["rule"] for finding in findings] == ["top-row", "touches-border"]
    assert "top-row" in cli("report", *flags, "--output-format", "markdown").out
    assert "Accepted 2 findings" in cli("baseline", *flags).out
    assert "top-row" not in cli("rules").out
    assert not (plugin.parent / "__pycache__").exists()


def test_the_api_takes_one_path_or_several(plugin, data):
    for plugins in (plugin, str(plugin), [plugin], (str(plugin),)):
        assert faults(data, plugins=plugins) == [("top-row", "0.png")]


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_measures_and_edits_reach_worker_processes(plugin, data, method):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        worker = pool.submit(os.getpid).result()  # it starts before the plugin is loaded
        options = {"plugins": [plugin], "executor": pool, "select": "top-row"}
        (finding,) = masklint.check(data, **options).findings
        assert finding.details["process"] == worker
        masklint.fix(data, unsafe_fixes=True, **options)
        assert not load(data / "masks/0.png")[0].any()
        plugin.write_text(SOURCE.replace("plane[0]", "plane[:]"))
        assert len(masklint.check(data, **options).findings) == 2


def test_the_cache_holds_until_the_file_is_edited(plugin, data):
    for mask in (data / "masks").iterdir():
        os.utime(mask, (1e9, 1e9))
    first = masklint.check(data, plugins=[plugin]).findings
    assert masklint.check(data, plugins=[plugin]).findings[0].details == first[0].details
    status = plugin.stat()
    plugin.write_text(SOURCE.replace("plane[0]", "plane[1]"))
    os.utime(plugin, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert faults(data, plugins=[plugin]) == []


def test_suggested_commands_repeat_the_flag(plugin, data, cli):
    def follow(output, lead):
        command = output.partition(lead)[2].splitlines()[0].replace("NAME", "top-row")
        assert str(plugin) in shlex.split(command)
        return cli(*shlex.split(command)[1:])

    write_files(data, {"masks/2.jpg": shapes(2)})
    assert follow(cli("check", "--plugin", plugin).out, "Preview with: ").status == 0
    assert "in the top row" in follow(cli("rules", "--plugin", plugin).out, "Read one with: ").out
    assert suggest(["data"], {"plugins": ("a.py",)}, "undo") == "masklint undo data"
    assert "--plugin FILE" in cli("rules", "top-row").err


@pytest.mark.parametrize("command", ["check", "fix", "rules"])
@pytest.mark.parametrize(
    ("source", "says"),
    [
        (None, "does not exist"),
        ("def broken(:", "SyntaxError"),
        ("\0\1", "failed to load"),
        ("\nimport nowhere", "at line 2: ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("from masklint.rules.builtin.specks import Specks", "holds no rule"),
        (RULE + "pass", "has no name"),
        (RULE + "name = 'specks'", "already named specks"),
    ],
)
def test_a_bad_file_is_explained(data, cli, command, source, says):
    if source is not None:
        (data / "bad.py").write_text(source)
    outcome = cli(command, "--plugin", "bad.py")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert says in outcome.err
    assert "bad.py" in outcome.err


def test_a_folder_is_no_plugin(data, cli):
    assert "is not a file" in cli("rules", "--plugin", data).err


def test_a_crash_names_the_file(plugin, cli):
    plugin.write_text(SOURCE.replace("plane[0]", "plane[999]"))
    outcome = cli("check", "--plugin", plugin)
    assert (outcome.status, f"{plugin.name}) crashed on" in outcome.err) == (2, True)


@pytest.mark.parametrize("key", ["plugin", "plugins"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("masklint.toml", '{} = ["rules.py"]'),
        ("masklint.toml", '[sets.masks]\n{} = ["rules.py"]'),
        ("pyproject.toml", '[tool.masklint]\n{} = ["rules.py"]'),
        ("setup.cfg", "[masklint]\n{} = rules.py"),
    ],
)
def test_a_config_cannot_name_a_plugin(data, cli, key, name, text):
    write_files(data, sound() | {"rules.py": b"open('ran', 'w')", name: text.format(key).encode()})
    outcome = cli("check")
    assert (outcome.status, f"Unknown setting '{key}'" in outcome.err) == (2, True)
    assert not (data / "ran").exists()


def test_init_does_not_record_a_plugin(plugin, data, cli):
    assert cli("init", "--plugin", plugin).status == 0
    assert plugin.name not in (data / "masklint.toml").read_text()
