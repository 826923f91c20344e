"""Matching file names: which of these stems belongs to which of those."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import chain

from masklint.discovery.vocabulary import (
    bare,
    role_of,
    template,
    token_words,
    tokens,
)
from masklint.model.file_group import Words

#: A name may lose this many last words, or any number after its last number.
_MAX_DROPPED = 3
#: A shorter number may count a sample's masks, and not the samples.
_MIN_SERIAL_DIGITS = 3
_LETTERS = re.compile(r"[^\W\d_]+")


class Name:
    """A file's stem, with the keys by which it may be matched."""

    __slots__ = ("bare", "cut", "shape", "shorter")

    def __init__(self, stem: str) -> None:
        parts = [token_words(token) for token in tokens(stem)]
        #: Without role and split words.
        self.bare = bare(_joined(parts))
        # A long number after a role word still names the sample: `drive_frame_0042_gt`.
        last = max((at for at, part in enumerate(parts) if _is_serial(part)), default=0)
        numbered = any(map(_is_serial, parts))
        end = next((at for at in range(last + 1, len(parts)) if role_of(parts[at])), None)
        #: Up to a role word: `7_mask_2` and `7_gtFine_labelIds` are both `7`.
        self.cut = bare(_joined(parts[:end])) if end else self.bare
        #: Without an ending or a beginning: `7_0000`, `7_t1ce`, `red_7` and `007_rgb_anon`.
        self.shorter = {self.bare[:-1], bare(_joined(parts[: last + 1])) if numbered else ()}
        if telling := [part for part in map(bare, parts) if part]:
            self.shorter.add(_joined(telling[:-1]))
            self.shorter.add(_joined(telling[1:]) if telling[0][0].isalpha() else ())
        self.shorter -= {(), self.bare}
        self.shape = template(" ".join(self.bare))


def _joined(parts: Sequence[Words]) -> Words:
    return tuple(word for part in parts for word in part)


def _is_serial(part: Words) -> bool:
    return len(part) == 1 and len(part[0]) >= _MIN_SERIAL_DIGITS and part[0].isdigit()


def _folded(stem: str) -> str:
    return stem.lower() if stem.isascii() else unicodedata.normalize("NFC", stem).lower()


class Pool:
    """Candidate partners, indexed on demand: most datasets need only the first index."""

    def __init__(self, stems: Sequence[str]) -> None:
        self._stems = stems

    def _index(self, keys: Sequence[Hashable]) -> dict[Hashable, list[int]]:
        index: dict[Hashable, list[int]] = defaultdict(list)
        for position, key in enumerate(keys):
            index[key].append(position)
        return dict(index)

    @cached_property
    def _exact(self) -> dict[Hashable, list[int]]:
        return self._index(self._stems)

    @cached_property
    def _any_case(self) -> dict[Hashable, list[int]]:
        return self._index([_folded(stem) for stem in self._stems])

    @cached_property
    def _names(self) -> list[Name]:
        return [Name(stem) for stem in self._stems]

    @cached_property
    def _bare(self) -> dict[Hashable, list[int]]:
        return self._index([name.bare for name in self._names])

    @cached_property
    def _cut(self) -> dict[Hashable, list[int]]:
        return self._index([name.cut for name in self._names])

    @cached_property
    def _shapes(self) -> set[str]:
        return {name.shape for name in self._names}

    @cached_property
    def _shortened(self) -> dict[Hashable, list[int]]:
        index: dict[Hashable, list[int]] = defaultdict(list)
        for position, name in enumerate(self._names):
            for key in name.shorter:
                index[key].append(position)
        return dict(index)

    @cached_property
    def _varying(self) -> dict[Hashable, list[int]]:
        return self._index(_varying_parts(self._names))

    def match(self, stems: Sequence[str]) -> list[list[int]]:
        """For each stem, the positions of its partners, by the strictest rule that finds any."""
        found = [self._exact.get(stem, []) for stem in stems]
        if all(found):
            return found
        found = self._match_by_affix(stems, found)
        names = {index: Name(stem) for index, stem in enumerate(stems) if not found[index]}
        shapes = {name.shape for name in names.values()}
        rules: list[Callable[[str, Name], list[int] | None]] = [
            lambda stem, name: self._any_case.get(_folded(stem)),
            lambda stem, name: self._bare.get(name.bare),
            # A name loses words only if no partner is named like it. Otherwise `7_1`,
            # whose own image is missing, would pass as a second mask of `7`.
            lambda stem, name: None if name.shape in self._shapes else self._by_start(name),
            lambda stem, name: [
                position
                for position in self._shortened.get(name.bare) or self._shortened.get(name.cut, [])
                if self._names[position].shape not in shapes
            ],
        ]
        for index, name in names.items():
            found[index] = next(filter(None, (rule(stems[index], name) for rule in rules)), [])
        if not any(found) and len(stems) > 1:
            keys = _varying_parts(list(names.values()))
            found = [self._varying.get(key, []) if key else [] for key in keys]
        return found

    @cached_property
    def _prefixes(self) -> set[str]:
        return {match[0].lower() for match in map(_LETTERS.match, self._stems) if match}

    def match_with_prefix(self, folder: str, stems: Sequence[str]) -> list[list[int]]:
        """`cut/7` is `cut_7` among images whose class folders were poured into one."""
        if not bare((folder.lower(),)) or folder.lower() not in self._prefixes:
            return []
        return [self._bare.get((folder.lower(), *Name(stem).bare), []) for stem in stems]

    def _match_by_affix(self, stems: Sequence[str], found: list[list[int]]) -> list[list[int]]:
        """A shortcut for `X_mask` and `mask_X`, learnt from one name instead of parsing all."""
        sample = stems[len(stems) // 2]
        for token in tokens(sample)[-1:] + tokens(sample)[:1]:
            if not bare(token_words(token)) and len(sample) > len(token):
                at_end = sample.endswith(token)
                affix = sample[-len(token) - 1 :] if at_end else sample[: len(token) + 1]
                strip = str.removesuffix if at_end else str.removeprefix
                found = [
                    partners or self._exact.get(strip(stem, affix), [])
                    for stem, partners in zip(stems, found, strict=True)
                ]
        return found

    def _by_start(self, name: Name) -> list[int] | None:
        if name.cut and (partners := self._cut.get(name.cut)):
            return partners
        own = name.bare
        endings = (own[:-dropped] for dropped in range(1, min(_MAX_DROPPED + 1, len(own))))
        middles = (own[:at] + own[at + 1 :] for at in range(len(own) - 1) if own[at].isalpha())
        numbered = (own[:end] for end in range(len(own) - 1, 0, -1) if own[end - 1].isdigit())
        return next(filter(None, map(self._bare.get, chain(endings, middles, numbered))), None)


def _varying_parts(names: Sequence[Name]) -> list[Words]:
    """Each name without the words that all share, and without leading zeros."""
    constant = set(names[0].bare).intersection(*(name.bare for name in names)) if names else set()
    constant = {word for word in constant if not word.isdigit()}
    return [
        tuple(word.lstrip("0") or "0" for word in name.bare if word not in constant)
        for name in names
    ]
