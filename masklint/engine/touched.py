"""From the files that a change edits, to the places whose findings may change with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from masklint.config.classes import TABLE_NAMES
from masklint.config.loading import CONFIG_NAMES, read_section
from masklint.config.settings import Settings
from masklint.discovery.unchecked import ARRAY_EXTENSIONS
from masklint.engine.baseline import BASELINE_NAME
from masklint.engine.changes import Change
from masklint.errors import MasklintError
from masklint.storage.dvc import Output, is_pointer, read_outputs
from masklint.storage.local import is_litter, is_raster_name
from masklint.storage.paths import compile_globs, is_within, name_of, overlap, parent, relative
from masklint.storage.text_files import Opener


@dataclass
class Touched:
    #: Pictures and arrays, and folders of them.
    data: list[str] = field(default_factory=list)
    #: The folders below a config, a class table, a list or a baseline.
    described: list[str] = field(default_factory=list)
    #: The data that DVC has recorded anew, and that which it no longer holds.
    recorded: list[Output] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    unfetched: list[str] = field(default_factory=list)

    @property
    def places(self) -> list[str]:
        return [*self.data, *self.described, *self.dropped, *self.unfetched]


def find_touched(change: Change, targets: Sequence[str], settings: Settings) -> Touched:
    excluded, top = compile_globs(settings.exclude).match, change.repository.top

    def counts(path: str) -> bool:
        # A hidden folder counts if the user has pointed into it.
        starts = [top, *(target for target in targets if is_within(path, target))]
        below = relative(path, max(starts, key=len)).split("/")
        return not excluded(path) and (below == ["."] or not any(map(is_litter, below)))

    touched, named = Touched(), set(_named_in(settings))
    before: set[Output] = set()
    after: set[Output] = set()
    for path, earlier in change.paths.items():
        if _is_data(path):
            touched.data.append(path)
        elif is_pointer(path):
            opener = change.storage.open
            before |= read_outputs(path, earlier.open, opener) if earlier else set()
            after |= read_outputs(path, opener, opener) if change.storage.exists(path) else set()
        elif path in named or path == settings.source or name_of(path) in CONFIG_NAMES:
            if path in named or _alters_config(change, path):
                touched.described += [parent(path), *(targets if path in named else ())]
                touched.described += targets if path == settings.source else ()
        elif name_of(path) in (*TABLE_NAMES, BASELINE_NAME):
            touched.described.append(parent(path))
        elif "/ImageSets/" in path:
            touched.described.append(path.partition("/ImageSets/")[0])
    wanted = {o for o in before ^ after if (o.may_be_folder or _is_data(o.path)) and counts(o.path)}
    touched.recorded = sorted(wanted & after, key=lambda output: output.path)
    touched.dropped = [
        old.path for old in wanted if not any(overlap(old.path, new.path) for new in after)
    ]
    touched.data = [*filter(counts, touched.data), *(output.path for output in touched.recorded)]
    touched.unfetched = list(filter(counts, change.unfetched))
    return touched


def _is_data(path: str) -> bool:
    return is_raster_name(path) or path.lower().endswith(ARRAY_EXTENSIONS)


def _named_in(settings: Settings) -> Iterator[str]:
    """Yield the lists and class tables that the settings name."""
    classes = [own.classes for own in (settings, *settings.sets.values())]
    for value in (settings.pairs, *settings.splits.values(), *classes):
        if isinstance(value, str):
            yield value


def _alters_config(change: Change, path: str) -> bool:
    """In a file that other tools share, only masklint's own section counts."""

    def section(opener: Opener | None) -> object:
        try:
            return read_section(path, opener) if opener else None
        except MasklintError as error:
            return error  # equal to nothing else

    earlier, storage = change.paths[path], change.storage
    if name_of(path) not in CONFIG_NAMES[1:]:
        return True
    present = storage.open if storage.exists(path) else None
    return section(earlier.open if earlier else None) != section(present)
