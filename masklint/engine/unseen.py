"""Changed data that no set accounts for. Passing over it in silence would be a claim."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from masklint.config.settings import Settings
from masklint.discovery.stages import declared_sets
from masklint.discovery.vocabulary import DATA_WORDS, FOLDER_MASK_WORDS, MODEL_FOLDER_WORDS, words
from masklint.engine.measuring import Measurer
from masklint.engine.scope import Scope
from masklint.engine.touched import Touched
from masklint.model.layout import Layout, Unchecked
from masklint.sources.source import find_layouts
from masklint.storage.dvc import mismatch
from masklint.storage.local import is_raster_name
from masklint.storage.paths import fixed_part, overlap, parent, relative

_UNFETCHED = "this submodule's commit is not here. Run `git submodule update --init`"


class Unseen:
    """In what it finds, `may_be_masks` says that the files are likely to be a dataset's."""

    def __init__(
        self, top: str, targets: Sequence[str], settings: Settings, measurer: Measurer
    ) -> None:
        self._top, self._targets, self._settings, self._measurer = top, targets, settings, measurer
        declared = declared_sets(settings).values()
        self._declared = [fixed_part(p) for own in declared for p in (*own.masks, *own.images)]

    def not_here(self, touched: Touched) -> Iterator[Unchecked]:
        """Yield the data that lies behind a pointer. Only its name tells what it is."""
        for path in touched.unfetched:
            yield Unchecked([path], _UNFETCHED, self._is_named_for_data(path))
        for output in touched.recorded:
            if reason := mismatch(output):
                # DVC mostly holds data, so here it takes a reason to think otherwise.
                other = self._declared or not MODEL_FOLDER_WORDS.isdisjoint(
                    self._words(output.path)
                )
                yield Unchecked(
                    [output.path], reason, not other or self._is_named_for_data(output.path)
                )

    def in_no_set(self, layouts: Sequence[Layout], changed: Scope) -> Iterator[Unchecked]:
        """Yield the changed files that seem to be masks, and that discovery left out."""
        placed = {path for layout in layouts for own in layout.sets for path in own.pairs}
        left = [files for layout in layouts for files in layout.unchecked]
        for layout in layouts if self._settings.pairs else ():  # a list sees no other files
            placed.update(image for own in layout.sets for image in (*own.images, *own.unlabelled))
            left = [Unchecked([p for p in changed.paths if is_raster_name(p)], "")]
        exists = self._measurer.storage.exists
        left = [
            files._replace(paths=paths)
            for files in left
            if (
                paths := [
                    p for p in files.paths if changed.holds(p) and p not in placed and exists(p)
                ]
            )
        ]
        pictures = [path for files in left for path in files.paths if is_raster_name(path)]
        undeclared = self._undeclared_masks(pictures)
        source = "list of pairs" if self._settings.pairs else "`masks` globs"
        for paths in _by_folder(sorted(undeclared)):
            yield Unchecked(paths, f"outside the {source}. Add it there, or to `exclude`", True)
        for files in left:
            if paths := [path for path in files.paths if path not in undeclared]:
                yield from self._skipped(files._replace(paths=paths))

    def _skipped(self, files: Unchecked) -> Iterator[Unchecked]:
        first = files.paths[0]
        if files.may_be_masks:
            unreadable = not is_raster_name(first)
            step = "Convert it" if unreadable else "Name it with --masks"
            yield Unchecked(files.paths, f"{files.reason}. {step}, or exclude it", unreadable)
        elif is_raster_name(first) and not self._measurer.headers([first]):
            reason = self._measurer.failures[first]
            yield Unchecked(files.paths, reason, self._is_named_for_data(parent(first)))

    def _undeclared_masks(self, paths: list[str]) -> set[str]:
        """Return those that would be taken for masks if the settings had named none."""
        settings, measurer = self._settings, self._measurer
        if not paths or not (self._declared or settings.pairs) or "masks" in settings.flags:
            return set()
        guessing = replace(settings, masks=[], images=[], sets={}, pairs=None, splits={})
        layouts = find_layouts(self._targets, measurer.storage, guessing, measurer)
        return set(paths) & {mask for at in layouts for own in at.sets for mask in own.pairs}

    def _words(self, path: str) -> set[str]:
        return {word for name in relative(path, self._top).split("/") for word in words(name)}

    def _is_named_for_data(self, path: str) -> bool:
        stated = [*self._declared, *(target for target in self._targets if target != self._top)]
        named = not self._words(path).isdisjoint(DATA_WORDS | FOLDER_MASK_WORDS)
        return named or any(overlap(path, place) for place in stated if place != self._top)


def _by_folder(paths: Sequence[str]) -> list[list[str]]:
    folders = defaultdict(list)
    for path in paths:
        folders[parent(path)].append(path)
    return list(folders.values())
