"""The plugin contract. The built-in rules, one per file, are in `builtin`."""

from masklint.imaging.mask import Mask, Record
from masklint.imaging.picture import Picture
from masklint.imaging.scheme import Scheme
from masklint.repair.edits import Clean, Edit, Invert, RemoveSpecks, Resize
from masklint.rules.contract import Problem, Rule
from masklint.rules.subjects import ImageFile, MaskSet, Sample

__all__ = [
    "Clean",
    "Edit",
    "ImageFile",
    "Invert",
    "Mask",
    "MaskSet",
    "Picture",
    "Problem",
    "Record",
    "RemoveSpecks",
    "Resize",
    "Rule",
    "Sample",
    "Scheme",
]
