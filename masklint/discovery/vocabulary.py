"""What the words in a file or folder name say about it."""

import re
import unicodedata
from functools import lru_cache

from masklint.model.file_group import Role, Words


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(form for word in text.split() for form in (word, f"{word}s"))


SURE_MASK_WORDS = _vocabulary(
    "mask msk label lbl labelmap gt groundtruth annotation annot anno ann trimap segmap"
)
#: A folder with one of these words is named for masks.
FOLDER_MASK_WORDS = SURE_MASK_WORDS | _vocabulary("seg segm segmentation truth matte")
_MASK_WORDS = FOLDER_MASK_WORDS | _vocabulary(
    "manual target alpha semantic instance matting pha annotator rater expert observer"
)
#: Folders in which a project keeps the pictures of its pages.
FIGURE_WORDS = _vocabulary(
    "asset resource static media figure fig chart icon logo demo example screenshot readme doc"
)
#: Folders in which a project keeps lists of its samples.
LIST_WORDS = _vocabulary("split list csv meta metadata fold set image data file index config")
_IMAGE_WORDS = _vocabulary(
    "image img imagery imaging photo picture pic frame input scan volume raw original fgr"
)
#: Strongest first.
_ROLES: dict[Role, frozenset[str]] = {
    "prediction": _vocabulary(
        "pred predict predicted prediction infer inferred inference prob probability logit"
    ),
    "other": _vocabulary(
        "vis viz visual visualization visualisation visualized overlay preview thumb thumbnail "
        "cutout superpixel screenshot heatmap depth disparity flow"
    ),
    "aside": _vocabulary("output result doc figure plot run backup"),
    "mask": _MASK_WORDS,
    "image": _IMAGE_WORDS,
}
#: Beside a word for masks, these say that a model made them.
_MODEL_WORDS = _vocabulary("generated model out auto automatic unet nnunet estimated submission")
ROLE_WORDS = frozenset().union(*_ROLES.values())
COLOUR_WORDS = _vocabulary("color colour colored coloured colormap rgb")
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "val")
_SHORT_SPLITS = {"tr": "train", "ts": "test"}  # only straight after a role word: imagesTr
_FILLERS = ROLE_WORDS | {*_SPLITS, "ground", "jpg", "jpeg", "png", "tif", "tiff", "bmp"}
_SPLIT_FILLERS = _vocabulary("stage set data dataset mini split fold extra")
_CASE_WORDS = _vocabulary("case patient subject sub seq sequence video scene fold part batch tile")
_CLASS_WORDS = _vocabulary(
    "normal abnormal healthy benign malignant positive negative free defect defective"
)
_COMPOUND = re.compile(
    r"(.{3,}?)((?:mask|label|annot|annotation|image|img)s?)"
    r"|((?:mask|label|image)s?)(train|test|val|tr|ts)"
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
    return len(token) >= 8 and not token.isdigit() and bool(_RANDOM.match(token))


@lru_cache(1 << 12)
def words(name: str) -> Words:
    return tuple(word for token in tokens(name) for word in token_words(token))


def role_of(found: Words) -> Role | None:
    if ROLE_WORDS.isdisjoint(found):
        return None
    role = next(role for role, known in _ROLES.items() if not known.isdisjoint(found))
    return "aside" if role == "mask" and not _MODEL_WORDS.isdisjoint(found) else role


def role_word(found: Words) -> str:
    known = _ROLES[role_of(found) or "mask"]
    return next(word for words in (known, _MODEL_WORDS) for word in found if word in words)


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


def is_split_name(name: str) -> bool:
    """Whether a folder's name says little else than which split it holds."""
    rest = bare(without_splits(words(name)))
    return bool(split_of(words(name))) and all(
        word in _SPLIT_FILLERS or word.isdigit() or len(word) == 1 for word in rest
    )


def is_case_name(name: str, siblings: int = 3) -> bool:
    """Whether a folder's name is an id: patient_07, a hash, or one of several like 0042."""
    found = words(name)
    rest = [word for word in found if not word.isdigit() and not is_random(word)]
    if len(rest) == len(found) or is_version_name(name):
        return False
    stated = not _CASE_WORDS.isdisjoint(rest) or any(map(is_random, found))
    return (stated or siblings >= 3) and all(word in _CASE_WORDS or len(word) == 1 for word in rest)


def is_version_name(name: str) -> bool:
    """`v2`, or the year of a challenge."""
    numbered = words(name)[:1] in (("v",), ("version",)) and len(words(name)) > 1
    return numbered or bool(_YEAR.fullmatch(name))


def is_class_name(name: str) -> bool:
    found = words(name)
    return len(found) <= 2 and not split_of(found) and not _CLASS_WORDS.isdisjoint(found)


def template(name: str) -> str:
    """A name with its numbers blanked, so that names of one pattern are equal."""
    return _NUMBER.sub("#", name)


def split_order(name: str) -> tuple[bool, bool, str]:
    """Sorts train, then val, then the others."""
    return name != "train", name != "val", name
