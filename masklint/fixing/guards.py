"""The refusals that depend on where a file lies, not on what it holds."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from masklint.config.paths import is_within, name_of, parent
from masklint.config.settings import Settings
from masklint.engine.run import Run
from masklint.fixing.files import real
from masklint.fixing.plan import FixOptions, SetPlan


def dataset_root(plan: SetPlan, settings: Settings) -> str:
    own = plan.masks.layout.root
    return settings.root if settings.root and is_within(own, settings.root) else own


def refuse_unsafe_paths(plans: Sequence[SetPlan], run: Run, options: FixOptions) -> None:
    images = {image for plan in plans for image in plan.masks.masks_of}
    claims = Counter(change.new_path.lower() for plan in plans for change in plan.changes)
    real_folder = cache(real)
    first_names: dict[str, str] = {}
    for plan in plans:
        folder_refusal = cache(partial(_folder_refusal, dataset_root(plan, run.settings), run))
        kept = []
        for change in plan.changes:
            folder, new = parent(change.path), change.new_path
            reason = "" if options.output else folder_refusal(folder)
            if change.path in images:
                reason = "it is also the image of another mask. Check --masks and --images"
            elif new != change.path and (claims[new.lower()] > 1 or os.path.lexists(new)):
                reason = f"the name {name_of(new)} is taken. Use --keep-names, or remove one"
            if reason:
                plan.refused[change.path] = reason
            # A folder that is also reached through a link is written once.
            elif options.output or first_names.setdefault(real_folder(folder), folder) == folder:
                kept.append(change)
        plan.changes = kept
        plan.renumber_all_or_none()


def _folder_refusal(root: str, run: Run, folder: str) -> str:
    # A downloaded config or list can name any folder, so it does not get to widen the dataset.
    bounds = [root]
    if config_root := run.settings.root:
        bounds = [config_root, *filter(os.path.isdir, run.targets)]
    elif run.settings.pairs:
        bounds = [parent(run.settings.pairs), *filter(os.path.isdir, run.targets)]
    if not any(is_within(real(folder), real(bound)) for bound in bounds) or not is_within(
        real(folder), real(root)
    ):
        return (
            "its folder is outside the dataset, or links out of it. Run fix there, or use --output"
        )
    if not os.access(folder, os.W_OK):
        return "its folder is read-only. Use --output DIR"
    return ""
