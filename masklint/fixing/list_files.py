"""Finding the lists that may name a set's masks, wherever the run started."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from masklint.discovery.vocabulary import LIST_WORDS, words
from masklint.engine.run import Audit, Run
from masklint.fixing.files import real
from masklint.fixing.mentions import Renames
from masklint.fixing.store import LIST_EXTENSIONS
from masklint.storage.local import Listing
from masklint.storage.paths import absolute, ancestors, is_within, join, parent
from masklint.storage.text_files import MAX_TEXT_BYTES

#: How far above a dataset its project's folder may lie: `project/data/raw/set`.
_MAX_LEVELS = 4


class ListUpdates(NamedTuple):
    #: The old and the new bytes of each list that changes.
    updated: dict[str, tuple[bytes, bytes]]
    doubtful: list[str]


def update_lists(audit: Audit, run: Run, renames: Mapping[str, str], beyond: bool) -> ListUpdates:
    """With `beyond`, the project that holds the dataset is searched too."""
    found = ListUpdates({}, [])
    if not renames:
        return found
    roots = sorted({masks.layout.root for masks in audit.sets})
    datasets = [*roots, *(layout.root for layout in audit.survey.layouts)]
    tops = {_project_top(root, run) for root in roots} if beyond else set()
    folders = {*datasets, *(place for top, whole in tops for place in _searched(top, whole, run))}
    outermost = [f for f in folders if not any(f != g and is_within(f, g) for g in folders)]
    listing = _with_top_files(run.storage.walk(outermost), [top for top, _ in tops], run)
    given = [path for path in (audit.settings.pairs, *audit.settings.splits.values()) if path]
    lists = [p for p in {*listing.others, *given} if p.lower().endswith(LIST_EXTENSIONS)]
    known = Renames(renames, set(listing.paths()) - set(renames)) if lists else None
    bounds = [*datasets, *(top for top, _ in tops)]
    for path in sorted(filter(os.path.isfile, lists)):
        inside = path in given or any(is_within(path, root) for root in datasets)
        if not known or not os.access(path, os.R_OK) or os.path.getsize(path) > MAX_TEXT_BYTES:
            found.doubtful.extend([path] * inside)
            continue
        with open(path, "rb") as file:
            original = file.read()
        above = [
            at for at in ancestors(parent(path)) if any(is_within(at, parent(b)) for b in bounds)
        ]
        data, unsure = known.follow(original, list(dict.fromkeys([*above, *roots])))
        if data != original and not inside:
            # A list outside the dataset has to spell the whole way to it.
            sure = known.follow(original, above, bare_names=False).data
            data, unsure = sure, unsure or sure != data
        if data != original and any(is_within(real(parent(path)), real(b)) for b in bounds):
            found.updated[path] = (original, data)
        if unsure or (data != original and path not in found.updated):
            found.doubtful.append(path)
    return found


def _project_top(root: str, run: Run) -> tuple[str, bool]:
    """Return the folder up to which lists are sought, and whether all of it is one project."""
    if run.settings.root and is_within(root, run.settings.root):
        return run.settings.root, True
    home = absolute(os.path.expanduser("~"))
    for folder in ancestors(root)[:_MAX_LEVELS]:
        if folder != home and os.path.exists(join(folder, ".git")):
            return folder, True
    return parent(root), False


def _searched(top: str, whole: bool, run: Run) -> Iterator[str]:
    if whole:
        yield top
    elif os.access(top, os.R_OK):
        names = run.storage.children(top)[0]
        yield from (join(top, name) for name in names if LIST_WORDS.issuperset(words(name)))


def _with_top_files(listing: Listing, tops: list[str], run: Run) -> Listing:
    for top in tops:
        if os.access(top, os.R_OK):
            listing.others += [join(top, name) for name in run.storage.children(top)[1]]
    return listing
