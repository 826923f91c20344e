"""The plugin contract. The built-in rules, one per file, are in `builtin`."""

from masklint.imaging.mask import Mask, Record
from masklint.imaging.picture import Picture
from masklint.imaging.scheme import Scheme
from masklint.rules.contract import Problem, Rule
from masklint.rules.subjects import ImageFile, MaskSet, Sample

__all__ = [
    "ImageFile",
    "Mask",
    "MaskSet",
    "Picture",
    "Problem",
    "Record",
    "Rule",
    "Sample",
    "Scheme",
]
