"""Finding the class table that belongs to a set."""

from masklint.config.classes import TABLE_NAMES
from masklint.model.layout import Layout
from masklint.storage.local import Storage
from masklint.storage.paths import ancestors, is_within, join, name_of, parent

#: An export keeps its table this far above one class's `data/fox`.
_MAX_LEVELS_ABOVE = 3


def find_class_tables(layout: Layout) -> None:
    tables = {path for path in layout.listing.others if name_of(path) in TABLE_NAMES}

    def nearest(folder: str) -> str | None:
        folders = (above for above in ancestors(folder) if is_within(above, layout.root))
        paths = (join(above, name) for above in folders for name in TABLE_NAMES)
        return next((path for path in paths if path in tables), None)

    for found in layout.sets if tables else ():
        own = dict.fromkeys(nearest(group.folder) for group in found.groups)
        found.class_tables = [path for path in own if path]


def table_above(root: str, storage: Storage) -> str | None:
    """Return the nearest class table above what was listed. It may be another dataset's."""
    folders = ancestors(parent(root))[:_MAX_LEVELS_ABOVE] if storage.is_local else []
    paths = (join(folder, name) for folder in folders for name in TABLE_NAMES)
    return next(filter(storage.exists, paths), None)
