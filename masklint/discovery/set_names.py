"""Glob-like names for groups of files."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from os.path import commonprefix

from masklint.discovery.hints import path_below
from masklint.discovery.vocabulary import words
from masklint.model.file_group import FileGroup
from masklint.sampling import spread
from masklint.storage.local import split_extension
from masklint.storage.paths import common_folder, name_of

#: A set's name spells its folders out while that is short.
_MAX_LISTED, _MAX_LISTED_LETTERS = 3, 40
_SAMPLED_GROUPS = 50
_PARTIAL_WORD = r"^[^\W_]*"


def describe_files(root: str, members: Sequence[FileGroup], by_name: bool) -> str:
    """A glob-like name for some groups, such as `*/labels` or `*/*_mask.png`."""
    paths = {path_below(root, group.folder) for group in members}
    if len({len(path) for path in paths}) == 1:
        parts = [_generalise(set(names)) for names in zip(*paths, strict=True)]
    else:
        shared = path_below(root, common_folder(group.folder for group in members))
        endings = {path[-1:] for path in paths}
        parts = [*shared, "**", *(endings.pop() if len(endings) == 1 else ())]
    if by_name:
        parts.append(_name_pattern(members))
    return "/".join(parts) or name_of(root)


def _generalise(names: set[str]) -> str:
    if len(names) == 1:
        return next(iter(names))
    if len(names) <= _MAX_LISTED and sum(map(len, names)) < _MAX_LISTED_LETTERS:
        return "{" + ",".join(sorted(names)) + "}"
    return "*"


def _name_pattern(members: Sequence[FileGroup]) -> str:
    """Return the largest group's pattern, or else the ending that all names share."""
    pattern = _group_pattern(max(members, key=lambda group: len(group.names)))
    names = [group.names[0] for group in spread(members, _SAMPLED_GROUPS)]
    stem = pattern.removesuffix(split_extension(pattern)[1]).replace("[", "[[]")
    if 2 * sum(fnmatchcase(name, f"{stem}*") for name in names) > len(names):
        return pattern
    ending = commonprefix([name[::-1] for name in names])[::-1]
    return f"*{re.sub(_PARTIAL_WORD, '', ending)}"


def _group_pattern(main: FileGroup) -> str:
    if not main.affix:
        return f"*{main.extension}"
    stem = min(main.stems, key=len)
    start = stem.lower().rfind(main.affix[0])
    if (
        main.variant
        and (ending := re.search(r"[\W_][^\W_]+$", stem))
        and set(words(ending[0])) <= set(main.affix)
    ):
        shared = commonprefix([other[::-1] for other in main.stems])[::-1] if main.stems[1:] else ""
        return f"*{max(ending[0], re.sub(_PARTIAL_WORD, '', shared), key=len)}{main.extension}"
    if start <= 0:
        return f"{commonprefix(main.stems)[: len(''.join(main.affix)) + 1]}*{main.extension}"
    start -= not stem[start - 1].isalnum()
    exact = all(other.endswith(stem[start:]) for other in main.stems)
    return f"*{stem[start:]}{'' if exact else '*'}{main.extension}"
