import contextlib
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import masklint
from masklint.config.classes import TABLE_NAMES, parse_classes, parse_map, read_table
from masklint.config.loading import CONFIG_NAMES, load_settings
from masklint.discovery.list_files import read_pairs
from masklint.storage.local import Storage
from masklint.storage.paths import compile_globs
from masklint.testing import write_files
from tests.discovery.test_discovery import LAYOUTS, build, pairs_in
from tests.drawing import faults, load, rgb, shapes, sound

TOML = """
ignore = ["channel-count"]
[{0}levels]
empty-mask = "error"
[{0}per-path-ignores]
"masks/2.*" = ["empty-mask"]
[{0}sets.organs]
masks = ["masks"]
classes = {{ 0 = "air", 255 = "liver" }}
"""
INI = """
[masklint]
ignore = channel-count, specks
[masklint.levels]
empty-mask = error
[masklint.per-path-ignores]
masks/2.* = empty-mask
[masklint.sets.organs]
masks = masks
classes = 0:air, 255:liver
"""
FILES = {
    "masklint.toml": TOML.format(""),
    "pyproject.toml": "[tool.masklint]" + TOML.format("tool.masklint."),
    "setup.cfg": INI,
}


@pytest.fixture
def faulty(data):
    empty = shapes() * 0
    return write_files(
        data, sound() | {"masks/0.png": rgb(shapes()), "masks/1.png": empty, "masks/2.png": empty}
    )


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("windows", [False, True])
def test_each_file_says_the_same(faulty, name, windows):
    text = "\ufeff" + FILES[name].replace("\n", "\r\n") if windows else FILES[name]
    (faulty / name).write_bytes(text.encode())
    result = masklint.check(faulty / "masks")
    assert [(f.rule, f.severity, f.path) for f in result.findings] == [
        ("empty-mask", "error", "masks/1.png")
    ]
    assert (result.sets[0].name, result.sets[0].names["255"]) == ("organs", "liver")


def test_the_nearest_wins_and_flags_override(faulty):
    (faulty.parent / "masklint.toml").write_text('kind = "soft"')
    assert masklint.check().sets[0].kind == "soft"
    (faulty / "setup.cfg").write_text("[masklint]\nkind = classes")
    (faulty / "pyproject.toml").write_text("another tool's [broken file")
    assert masklint.check().sets[0].kind == "classes"
    assert masklint.check(kind="instances").sets[0].kind == "instances"
    assert masklint.check(isolated=True).sets[0].kind == "binary"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("ignor = []", "Did you mean 'ignore'?"),
        ("[sets.a]\nknd = 1", "Did you mean 'kind'?"),
        ("[sets.msks]\nkind = 'soft'", "Did you mean 'masks'?"),
        ("select = ['empty-masks']", "Did you mean 'empty-mask'?"),
        ("[rules.specks]\nmax-are = 3", "Did you mean 'max-area'?"),
        ("[rules.specks]\nmax-area = 'big'", "max-area"),
        ("threshold = 300", "threshold"),
        ("version = 2", "Upgrade masklint"),
        ("backup-dir = '/elsewhere'", "Unknown setting"),
        ("kind = binary", "not valid TOML"),
    ],
)
def test_a_mistake_is_exit_2(faulty, cli, text, says):
    (faulty / "masklint.toml").write_text(text)
    outcome = cli("check")
    assert (outcome.status, says in outcome.err) == (2, True), outcome.err


def test_init_stops_the_scheme_from_drifting(data, cli):
    write_files(data, sound(2))
    assert "masklint check --staged" in cli("init").out
    assert cli("init").status == 2
    write_files(
        data, {name: content for name, content in sound(5, [1]).items() if name[-5] in "234"}
    )
    assert faults(data) == [("mixed-encoding", f"{n}.png") for n in "234"]
    masklint.fix(data)
    assert load(data / "masks/4.png").max() == 255


@pytest.mark.parametrize("name", LAYOUTS)
def test_init_writes_down_every_layout(data, cli, name):
    build(data, name)
    before = pairs_in(data)
    assert cli("init").status == 0
    assert pairs_in(data) == before
    masklint.fix(data)
    assert sum(found.paired for found in masklint.check(data).sets) == len(before[1])


def test_a_baseline_accepts_findings_until_their_file_changes(faulty, cli):
    assert cli("baseline").status == 0
    assert (faulty / ".masklint-baseline.json").read_text().count("\n") == 2 + 3
    assert faults(faulty / "masks") == []
    assert len(faults(faulty, baseline=False)) == 3
    write_files(
        faulty,
        {"masks/0.png": rgb(shapes(1)), "masks/1.png": (faulty / "masks/1.png").read_bytes()},
    )
    assert faults(faulty) == [("channel-count", "0.png")]


FRAGMENTS = st.lists(
    st.sampled_from(
        [
            *",;:=#\"'[]{}-*\\/\x00\n\r ",
            "1",
            "256",
            "-1",
            "9" * 30,
            "ff0000",
            "a.png",
            "b.jpg",
            "é",
            "²",
            "name,r,g,b\n",
            "id,class\n",
            '{"labels":{',
            '"a":',
            "[masklint]\n",
            "[masklint.sets.a]\n",
            "[tool.masklint]\n",
            "masklint",
            "sets",
            "classes",
            "levels",
            "masks",
            "version",
            "null",
        ]
    ),
    max_size=14,
).map("".join)


@pytest.mark.parametrize("name", [*TABLE_NAMES, *CONFIG_NAMES, "pairs.csv", "pairs.txt"])
@given(text=FRAGMENTS)
def test_parsers_give_a_result_or_a_message(data, name, text):
    (data / name).write_bytes(text.encode())
    path = (data / name).as_posix()
    try:
        if name in TABLE_NAMES:
            assert read_table(path, lambda _: io.BytesIO(text.encode())).ids
        elif name in CONFIG_NAMES:
            assert load_settings([data.as_posix()], {}).version == 1
        else:
            assert read_pairs(path, Storage(), [])
    except masklint.MasklintError as error:
        assert name in str(error)


@given(FRAGMENTS)
def test_flags_give_a_result_or_a_message(text):
    assert compile_globs([text]).match(text)  # any name is a glob for itself
    with contextlib.suppress(masklint.MasklintError):
        assert all(isinstance(value, int) for value in parse_map(text).values())
    with contextlib.suppress(masklint.MasklintError):
        assert parse_classes(text, Storage().open).ids
