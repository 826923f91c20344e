import sys

import pytest

from tests.drawing import PROJECT


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        ("(2 * (p * m).sum() + 1) / (p.sum() + m.sum() + 1)", 0, "matches Dice"),
        ("1 - 2 * (p * m).sum() / (p.sum() + m.sum() + 1e-9)", 0, "a loss"),
        ("(p * m).sum() / (p + m > 0).sum()", 0, "NaN when mask and prediction are both empty"),
        ("(p * m).sum() / (m.sum() + 1e-6)", 0, "matches sensitivity"),
        ("(p * m).sum() / (p.sum() + 1e-6)", 0, "matches precision"),
        ("(p == m).mean()", 0, "matches accuracy"),
        ("((p * m).sum() / m.sum()) ** 2", 1, "matches no known metric"),
        ("p", 1, "not one number"),
        ("p.missing", 1, "raises AttributeError"),
    ],
)
def test_verdicts(data, cli, body, status, says):
    (data / "code.py").write_text(f"def score(p, m):\n    return {body}\n")
    outcome = cli("probe-metric", "code.py:score")
    assert (outcome.status, says in outcome.out) == (status, True), outcome.out


def test_a_bare_file_probes_each_function(cli):
    outcome = cli("probe-metric", PROJECT / "fixtures/metrics.py")
    assert outcome.status == 1
    assert "get_DC: returns 0 for a perfect prediction" in outcome.out
    assert "dice: matches Dice" in outcome.out


def test_a_name_that_contradicts_the_result(data, cli):
    (data / "code.py").write_text(
        "def recall(y_true, y):\n    return (y_true * y).sum() / y_true.sum()\n"
    )
    assert (
        "promises sensitivity (recall); it was given the prediction first"
        in cli("probe-metric", "code.py").out
    )


def test_torch_code_is_given_tensors(data, cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    (data / "torch.py").write_text("def from_numpy(array):\n    return {'tensor': array}\n")
    (data / "code.py").write_text(
        "import torch\ndef score(p, m):\n    return (p['tensor'] == m['tensor']).mean()\n"
    )
    try:
        assert "matches accuracy" in cli("probe-metric", "code.py").out
    finally:
        sys.modules.pop("torch", None)


@pytest.mark.parametrize("target", ["none.py", "code.py:nope", "broken.py"])
def test_what_cannot_be_probed_is_exit_2(data, cli, target):
    (data / "code.py").write_text("def score(p, m):\n    return 1\n")
    (data / "broken.py").write_text("import not_installed\n")
    assert cli("probe-metric", target).status == 2
