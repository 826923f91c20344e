"""Importing a Python file that the user has named, here and in any worker.

Pickle sends a class as the name of its module, and a spawned worker has only that name to go by.
So each file becomes a submodule of this one, whose name spells out the file's path.
"""

import hashlib
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

__path__: list[str] = []  # only a package may have submodules
_PREFIX = f"{__name__}."


def import_file(path: str) -> ModuleType:
    """Run the file, once per version: an edit changes the module's name, and so the cache key."""
    file = Path(path).resolve()
    version = hashlib.sha256(b"%d %b" % (file.stat().st_mtime_ns, file.read_bytes())).hexdigest()
    return import_module(f"{_PREFIX}{version[:16]}_{os.fsencode(file).hex()}")


def file_of(module_name: str) -> str | None:
    """Return the path of the file behind a module of `import_file`, or None for any other."""
    if not module_name.startswith(_PREFIX):
        return None
    return os.fsdecode(bytes.fromhex(module_name.rpartition("_")[2]))


class _SourceOnlyLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode misses an edit within one second, and may have come with a dataset.
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (file := file_of(name)) is None:
            return None
        return spec_from_file_location(name, file, loader=_SourceOnlyLoader(name, file))


sys.meta_path.append(_Finder())
