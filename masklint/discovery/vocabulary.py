"""What the words in a file or folder name say about it."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

import msgspec

from masklint.model.file_group import WordRole, Words

_LISTS = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, str])


def _known(*lists: str) -> frozenset[str]:
    listed = (word for name in lists for word in _LISTS[name].split())
    return frozenset(form for word in listed for form in (word, f"{word}s"))


SURE_MASK_WORDS = _known("sure_masks")
FOLDER_MASK_WORDS = _known("sure_masks", "mask_folders")
SURE_IMAGE_WORDS = _known("sure_images")
EVERYDAY_WORDS = frozenset(_LISTS["everyday"].split())
FIGURE_FOLDER_WORDS = _known("figure_folders")
FIGURE_NAME_WORDS = _known("figure_names")
LIST_WORDS = _known("list_folders")
DATA_WORDS = _known("data_folders")
MODEL_FOLDER_WORDS = _known("model_folders", "outputs", "predictions")
COLOUR_WORDS = _known("colours")
LANDMARK_WORDS = _known("landmarks")
#: Strongest first.
ROLES: dict[WordRole, frozenset[str]] = {
    "prediction": _known("predictions"),
    "rendering": _known("renderings"),
    "output": _known("outputs"),
    "mask": FOLDER_MASK_WORDS | _known("masks"),
    "image": _known("sure_images", "images"),
}
ROLE_WORDS = frozenset().union(*ROLES.values())
_MODEL_WORDS = _known("models")
_CASE_WORDS = _known("cases")
_NEGATIVE_WORDS = _known("negatives")
_CLASS_WORDS = _known("negatives", "positives")
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "val")
_SHORT_SPLITS = {"tr": "train", "ts": "test"}  # only straight after a role word: imagesTr
_FILLERS = ROLE_WORDS | {*_SPLITS, *_LISTS["fillers"].split()}
_SPLIT_FILLERS = _known("split_fillers")

#: The shortest hash in use, such as the start of a UUID.
_MIN_HASH_LENGTH = 8
#: Shorter words are initials and units, and name no subject.
_MIN_SUBJECT_LENGTH = 3
_COMPOUND = re.compile(
    r"(.{3,}?)((?:mask|label|annot|annotation|image|img)s?)"
    r"|((?:mask|label|image)s?)(train|test|val|tr|ts)"
    r"|(train|test|val)((?:crop|set|data)s?)"
)
_TOKEN = re.compile(r"[^\W_]+")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_RANDOM = re.compile(r"(?:\d+\D+){2}\d|\D+\d+\D+\d|(?=.*\d)[0-9a-f]{8,}$")
_YEAR = re.compile(r"20[0-3]\d")
_NUMBER = re.compile(r"\d+")
ZEROED = str.maketrans("123456789", "000000000")


def tokens(name: str) -> list[str]:
    return _TOKEN.findall(name if name.isascii() else unicodedata.normalize("NFC", name))


@lru_cache(1 << 16)
def token_words(token: str) -> Words:
    """Split at changes of case and at digits. Hashes stay whole: they spell "gt" by chance."""
    if token.isdigit() or is_random(token):
        return (token.lower(),)
    found: list[str] = []
    for word in map(str.lower, _WORD.findall(token)):
        compound = word not in ROLE_WORDS and _COMPOUND.fullmatch(word)
        found += filter(None, compound.groups()) if compound else [word]
    return tuple(found)


def is_random(token: str) -> bool:
    return len(token) >= _MIN_HASH_LENGTH and not token.isdigit() and bool(_RANDOM.match(token))


@lru_cache(1 << 12)
def words(name: str) -> Words:
    return tuple(word for token in tokens(name) for word in token_words(token))


def role_of(found: Words) -> WordRole | None:
    if ROLE_WORDS.isdisjoint(found):
        return None
    role = next(role for role, known in ROLES.items() if not known.isdisjoint(found))
    return "output" if role == "mask" and not _MODEL_WORDS.isdisjoint(found) else role


def role_word(found: Words) -> str:
    """Return the word that gives a name its role."""
    known = ROLES[role_of(found) or "mask"]
    lists = (known & SURE_MASK_WORDS, known, _MODEL_WORDS)
    return next(word for listed in lists for word in found if word in listed)


def subject_words(found: Words) -> Words:
    """Return the words that say what the data show: the `lung` of `lung_masks_v2`."""
    rest = (word for word in bare(found) if word not in _SPLIT_FILLERS)
    return tuple(word for word in rest if word.isalpha() and len(word) >= _MIN_SUBJECT_LENGTH)


def is_everyday_phrase(found: Words) -> bool:
    """Whether a name's role is likely chance, as in `debris_flow`, unlike `unet_prediction`."""
    everyday = role_of(found) is not None and role_word(found) in EVERYDAY_WORDS
    return everyday and bool(subject_words(found)) and _MODEL_WORDS.isdisjoint(found)


def split_of(found: Words) -> str | None:
    """train, val or test, if the words name exactly one of them."""
    splits = {_SPLITS[word] for word in found if word in _SPLITS}
    if len(found) > 1 and found[-2] in ROLE_WORDS and found[-1] in _SHORT_SPLITS:
        splits.add(_SHORT_SPLITS[found[-1]])
    return splits.pop() if len(splits) == 1 else None


def without_splits(found: Words) -> Words:
    return tuple(word for word in found if word not in _SPLITS and word not in _SHORT_SPLITS)


def bare(found: Words) -> Words:
    """The words that tell one sample from another."""
    return tuple(word for word in found if word not in _FILLERS)


@lru_cache(1 << 12)
def is_split_name(name: str) -> bool:
    """Whether a folder's name says little else than which split it holds."""
    found = words(name)
    return bool(split_of(found)) and all(
        word in _SPLIT_FILLERS or word.isdigit() or len(word) == 1
        for word in bare(without_splits(found))
    )


def is_case_name(name: str) -> bool:
    """Whether a folder's name is an id and no more: patient_07, a hash, 0042 or p1."""
    found = words(name)
    rest = [word for word in found if not word.isdigit() and not is_random(word)]
    if len(rest) == len(found) or is_version_name(name):
        return False
    return all(word in _CASE_WORDS or len(word) == 1 for word in rest)


def is_stated_case(name: str) -> bool:
    """Whether an id can only be a case's. `p1` and `2` may as well be projects."""
    return is_case_name(name) and any(w in _CASE_WORDS or is_random(w) for w in words(name))


def is_version_name(name: str) -> bool:
    """`v2`, or the year of a challenge."""
    numbered = words(name)[:1] in (("v",), ("version",)) and len(words(name)) > 1
    return numbered or bool(_YEAR.fullmatch(name))


def is_class_name(name: str) -> bool:
    found = words(name)
    return len(found) <= 2 and not split_of(found) and not _CLASS_WORDS.isdisjoint(found)


def is_negative_name(name: str) -> bool:
    """Whether a class folder holds the samples with nothing to mark: `good`, `MT_Free`."""
    return is_class_name(name) and not _NEGATIVE_WORDS.isdisjoint(words(name))


def template(name: str) -> str:
    """A name with its numbers blanked, so that names of one pattern are equal."""
    return _NUMBER.sub("#", name)


def split_order(name: str) -> tuple[bool, bool, str]:
    """Sorts train, then val, then the others."""
    return name != "train", name != "val", name
