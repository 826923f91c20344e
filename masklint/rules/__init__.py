"""The plugin contract. The built-in rules, one per file, are in `builtin`."""

from masklint.measure.mask import Mask, Record
from masklint.measure.picture import Picture
from masklint.model.sample import ImageFile, MaskSet, Sample
from masklint.model.scheme import Scheme
from masklint.repair.edits import Clean, Edit, Invert, RemoveSpecks, Resize
from masklint.rules.contract import Problem, Rule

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
