"""Finding what each mask was before it was fixed."""

from collections.abc import Iterable
from typing import NamedTuple

from masklint.fixing.journal import Entry, Renumbering
from masklint.fixing.store import Store
from masklint.storage.paths import absolute, is_within, join


class Original(NamedTuple):
    archive: str
    entry: Entry
    #: The file's digest after its last fix. If it has another now, this is not its original.
    fixed_digest: str
    #: What its values have been through since, in order.
    renumberings: tuple[Renumbering, ...]


def find_originals(folders: Iterable[str], backup_dir: str | None) -> dict[str, Original]:
    """The earliest original of each fixed file, by its present path."""
    stores = {store.folder: store for at in folders for store in Store.above(at, backup_dir)}
    runs = [run for store in stores.values() for run in store.runs()]
    originals: dict[str, Original] = {}
    for run in sorted(runs, key=lambda run: run.journal.time):
        folders_of = [(absolute(step.folder, run.root), step) for step in run.journal.renumberings]
        for entry in run.journal.entries:
            path = join(run.root, entry.path)
            first = originals.pop(path, None)
            if first is None or first.fixed_digest != entry.before:
                first = Original(run.archive, entry, "", ())
            steps = (*first.renumberings, *(step for at, step in folders_of if is_within(path, at)))
            originals[join(run.root, entry.new_path)] = Original(
                first.archive, first.entry, entry.after, steps
            )
    return originals


def overall_mapping(steps: Iterable[Renumbering]) -> dict[int | float, int]:
    mapping: dict[int | float, int] = {}
    for step in steps:
        pairs = dict(step.pairs)
        mapping = {old: pairs.get(new, new) for old, new in mapping.items()} or pairs
    return mapping
