from collections.abc import Mapping
from typing import Unpack

from masklint.api.options import Options, PathLike, Paths, run_with
from masklint.config.settings import FOREGROUNDS, Encoding
from masklint.errors import unknown_name
from masklint.evaluation.readings import damage
from masklint.fixing.fixer import Fixer
from masklint.fixing.plan import FixOptions
from masklint.fixing.results import FixResult, UndoResult
from masklint.fixing.undoing import undo_last
from masklint.storage.paths import absolute


def fix(
    paths: Paths = (),
    *,
    encoding: Encoding | None = None,
    output: PathLike | None = None,
    dry_run: bool = False,
    unsafe_fixes: bool = False,
    map: str | Mapping[int | str, int] | None = None,
    to_ids: bool = False,
    backup_dir: PathLike | None = None,
    **options: Unpack[Options],
) -> FixResult:
    """Rewrite masks as clean files, keeping the originals for `undo`."""
    if encoding and encoding not in FOREGROUNDS:
        raise unknown_name("encoding", encoding, FOREGROUNDS)
    if isinstance(map, Mapping):
        map = ",".join(f"{old}:{new}" for old, new in map.items())
    chosen = FixOptions(
        encoding,
        absolute(output) if output else None,
        dry_run,
        unsafe_fixes,
        map,
        to_ids,
        absolute(backup_dir) if backup_dir else None,
    )
    with run_with(paths, options) as run:
        return Fixer(run, chosen, damage).fix()


def undo(path: PathLike = ".", *, backup_dir: PathLike | None = None) -> UndoResult:
    """Restore, byte for byte, the files below `path` that the last `fix` there changed."""
    return undo_last(absolute(path), absolute(backup_dir) if backup_dir else None)
