"""What is known of a value in loading code: whose it is, and which file names went into it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from masklint.discovery.vocabulary import FOLDER_MASK_WORDS, ROLES, SURE_IMAGE_WORDS, words
from masklint.formats.registry import RASTER_EXTENSIONS

Role = Literal["image", "mask", "other"]

_MASK_WORDS = FOLDER_MASK_WORDS | {"target", "targets", "y", "ys", "lab", "lb", "alpha", "manual"}
_IMAGE_WORDS = SURE_IMAGE_WORDS | {"im", "ims", "x", "xs", "rgb", "input", "inputs", "slice"}
_OTHER_WORDS = ROLES["prediction"] | {"output", "outputs", "result", "depth", "logits", "score"}
_PATH_WORDS = {"dir", "path", "paths", "root", "folder", "file", "files", "name", "names", "fn"}
_PATH_WORDS |= {"filename", "filenames", "fname", "fnames", "directory", "list", "ids"}
#: No path is made of more listings and parameters than this. It bounds the work.
_MAX_SOURCES = 16
_EXTENSION = re.compile(
    rf"(?:^|\.)({'|'.join(re.escape(own[1:]) for own in RASTER_EXTENSIONS)})$", re.IGNORECASE
)


class Value(NamedTuple):
    role: Role | None = None
    #: The listings, lists and parameters whose file names went into it whole.
    names: frozenset[object] = frozenset()
    #: The extensions that the code spells out in it.
    extensions: frozenset[str] = frozenset()
    #: It is a transform with `ToTensor` in it, or a generator that rescales by 1/255.
    divides: bool = False
    number: float | None = None
    #: It is text, or holds some, and so may be a path.
    is_text: bool = False
    #: It is a path that was put together or listed here.
    is_path: bool = False
    #: It is pixels with the channels that their file has.
    as_stored: bool = False


UNKNOWN = Value()
#: Stands among a value's extensions for that of another file.
BORROWED_EXTENSION = "*"


@lru_cache(1 << 12)
def role_of_name(name: str) -> Role | None:
    """`mask_img` is a mask, and `pred_mask` is neither a mask nor an image."""
    found = set(words(name))
    if not found.isdisjoint(_OTHER_WORDS):
        return "other"
    if not found.isdisjoint(_MASK_WORDS):
        return "mask"
    return "image" if not found.isdisjoint(_IMAGE_WORDS) else None


def of_text(text: str) -> Value:
    """Return the value of a string. Only the last folders of a path say whose it is."""
    parts = [part for part in re.split(r"[/\\]", text) if part][-3:]
    role = next(filter(None, (role_of_name(part) for part in reversed(parts))), None)
    extension = _EXTENSION.search(text)
    extensions = frozenset([f".{extension[1].lower()}"] if extension else [])
    return Value(role, extensions=extensions, is_text=True)


def of_name(name: str) -> Value:
    """Return what the name of a variable says of a value that the code does not show."""
    return Value(role_of_name(name), is_text=not _PATH_WORDS.isdisjoint(words(name)))


def merged(values: Iterable[Value]) -> Value:
    """Return a value made of others. A mask's folder joined to an image's name is a mask's path."""
    values = list(values)
    roles = {value.role for value in values}
    names = frozenset().union(*(value.names for value in values))
    order: tuple[Role, ...] = ("other", "mask", "image")
    return Value(
        next((role for role in order if role in roles), None),
        names if len(names) <= _MAX_SOURCES else frozenset(),
        frozenset().union(*(value.extensions for value in values)),
        any(value.divides for value in values),
        is_text=any(value.is_text for value in values),
        is_path=any(value.is_path for value in values),
    )
