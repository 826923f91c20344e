"""A harness for testing rules, built-in or not, on masks drawn as text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from masklint.api.checking import check
from masklint.api.fixing import fix
from masklint.formats.raster import Array
from masklint.formats.reading import read_raster
from masklint.measure.mask import Mask
from masklint.rules import Rule

#: An array, a file's bytes, or a function that writes to the path that it is given.
Content = Array | bytes | Callable[[Path], object]
_VALUES: Mapping[str, Any] = {".": 0, "#": 255, "+": 128} | {
    str(digit): digit for digit in range(10)
}


def draw(text: str, scale: int = 8, values: Mapping[str, Any] | None = None) -> Array:
    """A uint8 mask with one `scale` by `scale` block per character.

    Rows are separated by white space. `.` is 0, `+` is 128, `#` is 255 and a digit is itself.
    `values` gives other characters a number or an (r, g, b) colour.
    """
    known = {**_VALUES, **(values or {})}
    cells = np.array([[known[char] for char in row] for row in text.split()], np.uint8)
    return cells.repeat(scale, axis=0).repeat(scale, axis=1)


def write_files(folder: Path, files: Mapping[str, Content]) -> Path:
    """Arrays are saved in the format that their name's extension says."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif callable(content):
            content(path)
        elif path.suffix == ".npy":
            np.save(path, content)
        else:
            Image.fromarray(content).save(path)
    return folder


@dataclass
class Case:
    name: str
    #: The dataset, by path: `masks/a.png`, `images/a.jpg`.
    files: Mapping[str, Content]
    #: The paths that the rule must report, and no others.
    fails: tuple[str, ...] = ()
    #: Text that one of the messages must hold.
    says: str = ""
    #: The pixels of some files after the fix.
    fixed: Mapping[str, Array] = field(default_factory=dict)
    #: Passed to `masklint.check` and `masklint.fix`.
    options: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.name


def assert_case(rule: type[Rule], case: Case, folder: Path) -> None:
    """Run one case in an empty folder.

    Where a finding is fixable, or the case has `fixed` pixels, this also proves that the fix
    clears the finding and that a second fix changes nothing.
    """
    write_files(folder, case.files)
    options: Any = {"plugins": [rule], "cache": False, "isolated": True, "deep": rule.deep}
    options |= {"select": [rule.name, *rule.superseded_by], **case.options}

    def found() -> dict[str, Any]:
        findings = (f for f in check(folder, **options).findings if f.rule == rule.name)
        return {
            Path(f.path).resolve().relative_to(folder.resolve()).as_posix(): f for f in findings
        }

    before = found()
    messages = [finding.message for finding in before.values()]
    _require(set(before) == set(case.fails), f"reported {before}, not {case.fails}")
    _require(not case.says or any(case.says in text for text in messages), f"said {messages}")
    if not case.fixed and not any(finding.fixable for finding in before.values()):
        return
    # --select alone would keep the encoding, and `fixed` pixels are those of a plain fix.
    options["select"] = [rule.name]
    encoding = {"encoding": "0/1"} if case.fixed and not options.get("profile") else {}
    fix(folder, unsafe_fixes=True, **options | encoding)
    left = [path for path in found() if case.fixed or path not in before or before[path].fixable]
    _require(not left, f"the fix did not clear {left}")
    _require(not fix(folder, unsafe_fixes=True, **options).fixed, "a second fix changed files")
    for name, expected in case.fixed.items():
        with open(folder / name, "rb") as file:
            pixels = Mask(read_raster(file)).raster.pixels
        _require(np.array_equal(pixels, expected), f"{name} was not fixed to the expected pixels")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
