"""The refusals that depend on where a file lies, not on what it holds."""

import os
from collections import Counter
from functools import cache

from masklint.config.settings import Settings
from masklint.engine.run import Audit, Run
from masklint.fixing.files import real
from masklint.fixing.plan import Change, FixOptions, SetPlan
from masklint.storage.local import split_extension
from masklint.storage.paths import is_within, name_of, overlap, parent


def dataset_root(plan: SetPlan, settings: Settings) -> str:
    own = plan.masks.layout.root
    return settings.root if settings.root and is_within(own, settings.root) else own


class Guards:
    def __init__(self, audit: Audit, run: Run, options: FixOptions) -> None:
        self._run, self._in_place = run, not options.output
        self._estimate = options.estimate
        self._images = {image for masks in audit.sets for image in masks.masks_of}
        masks = (path for own in audit.sets for path in own.layout.pairs)
        self._stems = Counter(split_extension(path.lower())[0] for path in masks)
        self._real = cache(real)
        self._folder_refusal = cache(self._find_folder_refusal)
        self._first_names: dict[str, str] = {}

    def refuse_unsafe_paths(self, plan: SetPlan) -> None:
        root, kept = dataset_root(plan, self._run.settings), []
        for change in plan.changes:
            folder = parent(change.path)
            if reason := self._refusal(change, root):
                plan.refused[change.path] = reason
            # A folder that is also reached through a link is written once.
            elif (
                not self._in_place
                or self._first_names.setdefault(self._real(folder), folder) == folder
            ):
                kept.append(change)
        plan.changes = kept

    def table_refusal(self, plan: SetPlan) -> str | None:
        """Return why the set's class table cannot be rewritten."""
        folder, config_root = parent(plan.masks.scheme.table), self._run.settings.root
        inside = is_within(real(folder), real(config_root)) if config_root else True
        masks_folder = plan.masks.layout.folder
        if not self._in_place:
            return None
        if not inside or not overlap(masks_folder, folder):
            return "it lies outside the dataset"
        return None if self._may_write(folder) else "its folder is read-only"

    def _may_write(self, folder: str) -> bool:
        return self._estimate or os.access(folder, os.W_OK)

    def _refusal(self, change: Change, root: str) -> str | None:
        new = change.new_path
        if change.path in self._images:
            return "it is also the image of another mask. Check --masks and --images"
        hook = self._run.change if self._run.settings.staged and self._in_place else None
        if hook and (reason := hook.write_obstacle(change.path)):
            return reason
        if new != change.path and (
            self._stems[split_extension(new.lower())[0]] > 1 or os.path.lexists(new)
        ):
            return f"the name {name_of(new)} is taken. Use --keep-names, or remove one"
        return self._folder_refusal(root, parent(change.path)) if self._in_place else None

    def _find_folder_refusal(self, root: str, folder: str) -> str | None:
        # A downloaded config or list can name any folder, so it does not get to widen the dataset.
        settings, bounds = self._run.settings, [root]
        if stated := settings.root or (settings.pairs and parent(settings.pairs)):
            bounds = [stated, *filter(os.path.isdir, self._run.targets)]
        place = real(folder)
        if not any(is_within(place, real(bound)) for bound in bounds) or not is_within(
            place, real(root)
        ):
            return (
                "its folder is outside the dataset, or links out of it. "
                "Run fix there, or use --output"
            )
        return None if self._may_write(folder) else "its folder is read-only. Use --output DIR"
