"""What the rules for loaders share."""

from typing import ClassVar

from masklint.loaders.drawing import Draw
from masklint.loaders.flat_pairs import FlatPairs
from masklint.model.finding import Severity
from masklint.rules import Rule

#: The ordinary rules on values. A loader's one wrong step may set off any of them.
VALUE_RULES = (
    "blended-ids",
    "fractional-ids",
    "jpeg-artefacts",
    "mixed-encoding",
    "non-binary",
    "not-a-mask",
    "single-value",
    "stray-values",
    "stretched-levels",
    "unknown-class",
    "unused-class",
)
#: A loader's fault shows in several samples. A lone one is chance, or a fault of its file.
_MIN_FAULTY, _MIN_FAULTY_SHARE = 2, 0.1


class LoaderRule(Rule):
    """Its page's "How to fix it" is the advice that each of its findings carries."""

    severity: Severity = "error"
    #: A loader treats all items alike, so one finding of this rule silences these on all of them.
    explains: ClassVar[tuple[str, ...]] = ()
    #: Both are set before any check.
    draw: Draw
    pairs: FlatPairs


def is_systematic(faulty: int, judged: int) -> bool:
    return faulty >= min(judged, max(_MIN_FAULTY, _MIN_FAULTY_SHARE * judged))
