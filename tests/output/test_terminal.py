import io
import sys
import threading
import time

import pytest

from masklint.cli.console import working
from masklint.output.terminal import first_rows, table
from masklint.wording import percent


class Terminal(io.StringIO):
    def isatty(self):
        return True


def drawn(monkeypatch, *steps):
    """What a terminal gets from progress reports at these times, in seconds."""
    clock, threads = [0], threading.active_count()
    with monkeypatch.context() as patch:
        patch.setenv("TERM", "xterm")
        patch.setattr(sys, "stderr", screen := Terminal())
        patch.setattr(time, "monotonic", lambda: clock[0])
        with working() as running:
            for clock[0], *report in steps:
                running["progress"](*report)
                assert threading.active_count() == threads
    return screen.getvalue()


def test_a_short_run_draws_nothing(monkeypatch):
    assert drawn(monkeypatch, (0.2, "Reading", 1, 2)) == ""


def test_the_bar_follows_each_stage_and_is_erased(monkeypatch, capsys):
    steps = (0.4, "Reading", 1200, 5000), (0.41, "Too soon", 1, 2), (1, "[b]Scoring", 3, 4)
    text = drawn(monkeypatch, *steps)
    assert all(part in text for part in ("Reading", "1,200/5,000", "[b]Scoring", "3/4"))
    assert "Too soon" not in text
    assert text.endswith("\x1b[2K")
    assert capsys.readouterr().out == ""


def test_a_pipe_gets_no_bar(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    with working() as running:
        assert "progress" not in running


def test_a_table_is_plain_and_unwrapped():
    assert list(table([("[b]a\x1b", "1"), ("b", "22")], left=1)) == [
        "[b]a\\x1b   1",
        "b         22",
    ]
    long, short = table([("x" * 300, "1"), ("y", "2")])
    assert (long, len(short) < 100) == ("x" * 300 + "  1", True)


def test_rows_that_are_left_out_are_counted():
    assert list(first_rows([("a",)] * 9, 2, ""))[2:] == ["... and 7 more (--verbose lists all)"]


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.0004, "0.04%"), (0.072, "7.2%"), (0.6, "60%"), (0.9999, "99.9%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert percent(share) == text
