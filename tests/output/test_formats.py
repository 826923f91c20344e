import csv
import io
from urllib.parse import unquote

import pytest

from masklint.output import formats
from masklint.testing import write_files
from tests.drawing import masks_only, rgb, saved, shapes, sound

NAME = "=1+1,%0A::{x}\n<b>.png"


@pytest.fixture
def faulty(data, monkeypatch):
    masks_only(data, shapes(), shapes() * 0)
    monkeypatch.chdir(write_files(data / "masks", {NAME: rgb(shapes())}))


def test_json_follows_the_contract(faulty, cli):
    outcome = cli("check", "--output-format", "json")
    contract = {
        "name": "masks",
        "kind": "binary",
        "values": [0, 255],
        "ignore": None,
        "masks": 3,
        "paired": 0,
    }
    assert (outcome.status, outcome.json["version"]) == (1, 1)
    assert contract.items() <= outcome.json["sets"][0].items()
    assert outcome.json["findings"][1] == {
        "id": outcome.json["findings"][1]["id"],
        "rule": "channel-count",
        "severity": "error",
        "path": NAME,
        "member": None,
        "message": "3 equal channels",
        "fixable": True,
        "details": {"cause": "equal-channels", "channels": 3},
    }


def test_concise_and_github_keep_a_finding_to_a_line(faulty, cli):
    assert len(cli("check", "--output-format", "concise").out.splitlines()) == 2
    error, warning = cli("check", "--output-format", "github").out.splitlines()
    assert error.startswith("::error file==1+1%2C%250A%3A%3A{x}%0A<b>.png,title=")
    assert warning.startswith("::warning file=1.png,")


def test_csv_cells_are_not_formulas(faulty, cli):
    rows = list(csv.DictReader(io.StringIO(cli("check", "--output-format", "csv").out)))
    assert [row["path"][:2] for row in rows] == ["1.", "'="]


def test_sarif(faulty, cli, monkeypatch):
    monkeypatch.setattr(formats, "_MAX_SARIF_RESULTS", 1)
    document = cli("check", "--output-format", "sarif").json
    (run,) = document["runs"]
    (result,) = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (document["version"], result["level"], place["region"]) == (
        "2.1.0",
        "error",
        {"startLine": 1},
    )
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert unquote(place["artifactLocation"]["uri"]) == NAME
    assert "1 more" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_text_fits_one_screen_and_ends_in_the_next_command(data, cli):
    write_files(data / "my set", {f"masks/{n}.jpg": saved(shapes(), "JPEG") for n in range(300)})
    lines = cli("check", "my set", "--kind", "binary").out.splitlines()
    assert len(lines) <= 24
    assert any("300 masks are stored as JPEG" in line for line in lines)
    assert any(line.endswith("masklint fix --dry-run 'my set' --kind binary") for line in lines)
    assert len(cli("check", "my set", "--verbose").out.splitlines()) > 300


def test_exit_status(data, cli):
    masks_only(data, shapes(), shapes() * 0)
    statuses = [
        cli("check", *options).status for options in ([], ["--strict"], ["--nonsense"], ["gone"])
    ]
    assert statuses == [0, 1, 2, 2]


def test_pairs_explains_itself_and_feeds_the_pairs_option(data, cli):
    write_files(data, sound())
    assert "'masks' in the folder name" in cli("pairs").out
    (data / "pairs.csv").write_text(cli("pairs", "--output-format", "csv").out)
    listed, found = (
        cli("pairs", "--output-format", "json", *more).json
        for more in (["--pairs", "pairs.csv"], [])
    )
    assert listed["sets"][0]["pairs"] == found["sets"][0]["pairs"]
