"""What a rule reports."""

from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["error", "warning"]


@dataclass(slots=True)
class Finding:
    """One fault in one file, or in a whole set when `path` is the set's folder."""

    rule: str
    severity: Severity
    path: str
    message: str
    fixable: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    set_name: str = field(default="", repr=False, compare=False)
    #: Other files that share the blame, such as the first copy of a duplicate.
    related: tuple[str, ...] = field(default=(), repr=False)
    #: Orders the findings of one rule, worst first.
    weight: float = field(default=0, repr=False)
    #: The `masklint.rules.Edit` that would cure it, if there is one.
    edit: Any = field(default=None, repr=False, compare=False)
