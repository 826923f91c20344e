"""The first stage of discovery: dividing each folder's rasters into groups of like names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from masklint.discovery.vocabulary import (
    EVERYDAY_WORDS,
    FOLDER_MASK_WORDS,
    ROLES,
    ZEROED,
    is_case_name,
    is_random,
    role_of,
    template,
    token_words,
    tokens,
    words,
)
from masklint.model.file_group import Declaration, FileGroup, WordRole, Words
from masklint.storage.local import split_extension
from masklint.storage.paths import name_of, parent

_SUFFIX = re.compile(r"(.+?)(?:[\W_]+(\d*[^\W\d_][^\W_]*)|(?<=\d)([^\W\d_]+))")
_PREFIX = re.compile(r"([^\W\d_]+)(?:[\W_]+|(?=\d))(.+)")
_ENDING = re.compile(r"[\W_]+[^\W\d_]+$")
_NUMBERED_BEFORE_MASK_WORD = re.compile(
    rf"(?<![a-z])({'|'.join(EVERYDAY_WORDS - ROLES['prediction'])})[-_ ]?\d"
    rf"[^/]*?(?<![a-z])(?:{'|'.join(FOLDER_MASK_WORDS)})(?![a-z])"
)
_STRENGTH: dict[WordRole | None, int] = {role: n for n, role in enumerate(reversed(ROLES), 1)}
#: An unknown affix that fewer of a folder's files have is a part of their names.
_MIN_VARIANT_SHARE = 0.1
#: No case has more images than this: the bands of a satellite, or the sequences of an MRI.
MAX_CASE_FILES = 16
#: `t1` and `t2` are two kinds of scan. Three names that differ only in a number are frames.
_MAX_NUMBERED = 2


def sample_words(names: Iterable[str]) -> frozenset[str]:
    """Return the role words that only name samples here, like the `run` of `run-1_T2w_seg`."""
    text = "/".join(names).lower()
    if not any(word in text for word in EVERYDAY_WORDS):  # far quicker than the pattern
        return frozenset()
    return frozenset(_NUMBERED_BEFORE_MASK_WORD.findall(text))


def case_names(rasters: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """Return, by folder, the names that recur from case to case, such as `flair` and `tumour`."""
    cases: dict[tuple[str, str], list[str]] = defaultdict(list)
    for folder, names in rasters.items():
        name = name_of(folder)
        if len(names) <= MAX_CASE_FILES and _may_hold_a_case(folder):
            cases[parent(folder), "#" if is_case_name(name) else template(name)].append(folder)
    found: dict[str, set[str]] = {}
    for folders in cases.values():
        found |= dict.fromkeys(folders, _recurring_names([rasters[folder] for folder in folders]))
    return found


def _may_hold_a_case(folder: str) -> bool:
    name = name_of(folder)
    among_masks = role_of(words(name_of(parent(folder)))) == "mask"
    return template(name) != name and not role_of(words(name)) and not among_masks


def _recurring_names(folders: Sequence[Sequence[str]]) -> set[str]:
    uses = Counter(name for names in folders for name in names if name[0].isalpha())
    usual = [name for name, number in uses.items() if number > max(1, len(folders) / 2)]
    patterns = Counter(map(template, usual))
    # Frames recur as well, but only their numbers differ.
    recurring = {name for name in usual if patterns[template(name)] <= _MAX_NUMBERED}
    return recurring if len(patterns) > 1 else set()


def single_file(folder: str, name: str) -> FileGroup:
    """Return the group of a file that every case has."""
    stem, extension = split_extension(name)
    return FileGroup(folder, extension, words(stem), [name], [stem], in_every_case=True)


def divide(
    folder: str,
    names: Sequence[str],
    declared: Declaration | None = None,
    ignored: frozenset[str] = frozenset(),
) -> list[FileGroup]:
    """`ignored` are the words that give no role."""
    stems, extensions = zip(*map(split_extension, names), strict=True)
    patterns = "\0".join(stems).translate(ZEROED).split("\0")
    by_pattern = {pattern: _role_affix(pattern, ignored) for pattern in set(patterns)}
    affixes = [by_pattern[pattern] for pattern in patterns]
    variants = _variant_affixes(stems) if len(by_pattern) > 1 else {}
    if len(set(by_pattern.values())) > 1 and len(by_pattern) > 2:
        variants |= _kinds_of_mask(stems, affixes)
    found: dict[tuple[Words, str], FileGroup] = {}
    for name, stem, extension, affix in zip(names, stems, extensions, affixes, strict=True):
        variant = variants.get(stem, ())
        if variant and not set(variant) <= set(affix):
            affix += variant
        group = found.get((affix, extension))
        if group is None:
            group = FileGroup(folder, extension, affix, [], [], bool(variant), declared)
            found[affix, extension] = group
        group.names.append(name)
        group.stems.append(stem)
    return list(found.values())


def _kinds_of_mask(stems: Sequence[str], affixes: Sequence[Words]) -> dict[str, Words]:
    """The word before a role word may tell two kinds apart: `_color_mask`, `_watershed_mask`."""
    heads = {
        stem: _ENDING.sub("", stem)
        for stem, affix in zip(stems, affixes, strict=True)
        if role_of(affix[-1:]) == "mask"
    }
    kinds = _variant_affixes(tuple(heads.values()))
    return {stem: kinds[head] for stem, head in heads.items() if head in kinds and head != stem}


@lru_cache(1 << 12)
def _role_affix(stem: str, ignored: frozenset[str]) -> Words:
    """A leading role word, or everything from a later one on: `_gtFine_labelIds`."""
    parts = [tuple(w for w in token_words(token) if w not in ignored) for token in tokens(stem)]
    strengths = [_STRENGTH.get(role_of(part), 0) for part in parts]
    if not any(strengths):
        return ()
    first = strengths.index(max(strengths))
    chosen = parts[first:] if first else parts[:1]
    return tuple(word for part in chosen for word in part if len(word) > 1 and word.isalpha())


def _variant_affixes(stems: tuple[str, ...]) -> dict[str, Words]:
    """Unknown affixes, in any language: `7_kontur` beside `7` or beside `7_foto`."""
    found: dict[str, Words] = {}
    distinct = set(stems)
    for pattern, core_group in ((_SUFFIX, 1), (_PREFIX, 2)):
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for stem in distinct:
            if stem not in found and (match := pattern.fullmatch(stem)):
                affix = match[1] if core_group == 2 else match[2] or match[3]
                groups[affix][stem] = match[core_group]
        groups = {
            affix: cores
            for affix, cores in groups.items()
            if len(cores) >= _MIN_VARIANT_SHARE * len(distinct) and not is_random(affix)
        }
        uses = Counter(core for cores in groups.values() for core in cores.values())
        for affix, cores in groups.items():
            shared = sum(core in distinct or uses[core] > 1 for core in cores.values())
            if 2 * shared >= len(cores):
                found.update(dict.fromkeys(cores, words(affix)))
    return found
