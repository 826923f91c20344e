"""What a rule reports."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["error", "warning"]
_ID_DIGITS = 16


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
    #: The part of `path` that is at fault, such as the index of a loader's item.
    member: int | None = None
    #: The same in every run on this dataset, wherever it lies and whatever else is found.
    id: str = field(default="", repr=False, compare=False)
    #: For a whole set: what a baseline accepts, without the counts that the message has.
    gist: str | None = field(default=None, repr=False, compare=False)


def stable_id(rule: str, *place: str) -> str:
    """Return a finding's id. Its message is left out, since a count in it may change."""
    return hashlib.sha256(ascii((rule, *place)).encode()).hexdigest()[:_ID_DIGITS]
