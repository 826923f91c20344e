"""Dividing each folder's pictures into series: files named alike, which share a role."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from masklint.discovery.vocabulary import ZEROED, is_random, role_of, token_words, tokens, words
from masklint.model.file_group import FileGroup, Role, Words
from masklint.storage.local import split_extension

_SUFFIX = re.compile(r"(.+?)(?:[\W_]+(\d*[^\W\d_][^\W_]*)|(?<=\d)([^\W\d_]+))")
_PREFIX = re.compile(r"([^\W\d_]+)(?:[\W_]+|(?=\d))(.+)")
_ENDING = re.compile(r"[\W_]+[^\W\d_]+$")
_STRENGTH: dict[Role | None, int] = {"prediction": 5, "other": 4, "aside": 3, "mask": 2, "image": 1}


def divide(folder: str, names: list[str]) -> list[FileGroup]:
    stems, extensions = zip(*map(split_extension, names), strict=True)
    patterns = "\0".join(stems).translate(ZEROED).split("\0")
    role_affixes = {pattern: _role_affix(pattern) for pattern in set(patterns)}
    variants = _variant_affixes(stems) if len(role_affixes) > 1 else {}
    if len(set(role_affixes.values())) > 1 and len(role_affixes) > 2:
        # The word before a role word may tell two kinds apart: `_color_mask`, `_watershed_mask`.
        heads = {
            stem: _ENDING.sub("", stem)
            for stem, pattern in zip(stems, patterns, strict=True)
            if role_of(role_affixes[pattern][-1:]) == "mask"
        }
        kinds = _variant_affixes(tuple(heads.values()))
        variants |= {
            stem: kinds[head] for stem, head in heads.items() if head in kinds and head != stem
        }
    found: dict[tuple[Words, str], FileGroup] = {}
    for name, stem, extension, pattern in zip(names, stems, extensions, patterns, strict=True):
        affix = role_affixes[pattern]
        variant = variants.get(stem, ())
        if variant and not set(variant) <= set(affix):
            affix += variant
        series = found.get((affix, extension))
        if series is None:
            series = found[affix, extension] = FileGroup(
                folder, extension, affix, variant=bool(variant)
            )
        series.names.append(name)
        series.stems.append(stem)
    return list(found.values())


@lru_cache(1 << 12)
def _role_affix(stem: str) -> Words:
    """A leading role word, or everything from a later one on: `_gtFine_labelIds`."""
    parts = [token_words(token) for token in tokens(stem)]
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
            if len(cores) >= 0.1 * len(distinct) and not is_random(affix)
        }
        uses = Counter(core for cores in groups.values() for core in cores.values())
        for affix, cores in groups.items():
            shared = sum(core in distinct or uses[core] > 1 for core in cores.values())
            if 2 * shared >= len(cores):
                found.update(dict.fromkeys(cores, words(affix)))
    return found
