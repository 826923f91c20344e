"""The base class of every rule, built-in or not."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from masklint.measure.mask import Mask
from masklint.measure.picture import Picture
from masklint.model.finding import Finding, Severity
from masklint.model.sample import MaskSet, Sample
from masklint.repair.edits import Clean, Edit
from masklint.wording import count


@dataclass(slots=True)
class Problem:
    """What a rule found. The engine makes a finding of it."""

    path: str
    message: str
    details: dict[str, Any] = field(default_factory=dict)
    #: Larger is worse.
    weight: float = 0
    related: tuple[str, ...] = ()
    #: Other files on which it supersedes findings, as it does on its own.
    explains: tuple[str, ...] = ()
    #: Overrides the rule's own.
    severity: Severity | None = None
    #: The change to the mask that would cure it.
    edit: Edit | None = None
    #: For a whole set: a baseline's entry lapses when this changes, so leave counts out of it.
    gist: str = ""


class Rule:
    """Subclass this, and write the docstring as the rule's page.

    `measure` runs on a worker, once per decoded mask, and its result is cached.
    `check` then judges from records alone.
    """

    name: ClassVar[str]
    severity: Severity = "warning"
    #: Heads a group of findings. May use {masks}, {images}, {files}, {are}, {have} and {s}.
    headline: ClassVar[str] = "{files}"
    #: Rules whose finding on the same file explains this one's, which is then dropped.
    superseded_by: ClassVar[tuple[str, ...]] = ()
    #: The kind of edit that its problems carry. With "clean", each gets a `Clean()`.
    remedy: ClassVar[type[Edit] | Literal["clean"] | None] = None
    #: Options and their defaults. Users set them under `[rules.NAME]`.
    defaults: ClassVar[Mapping[str, Any]] = {}
    #: Runs only under --deep.
    deep: ClassVar[bool] = False
    #: Needs `ImageFile.digest`.
    compares_images: ClassVar[bool] = False
    #: Also sees the sets whose kind is `continuous`.
    judges_non_masks: ClassVar[bool] = False
    #: It blames a set's minority, so a commit that changes most masks may be what is at fault.
    blames_minority: ClassVar[bool] = False

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        self.options = {**self.defaults, **(options or {})}

    def measure(self, mask: Mask) -> Any:
        """Something small and JSON-like, kept as `record.measures[name]` unless it is None."""

    def measure_image(self, image: Picture) -> Any:
        """Under --deep: kept as `image_file.measures[name]`."""

    def measure_pair(self, image: Picture, mask: Mask) -> Any:
        """Under --deep: kept as `sample.pair_measures[name]`."""

    def check_mask(self, sample: Sample, masks: MaskSet) -> Problem | str | None:
        """Judge one mask. Return a message if it is at fault."""

    def check(self, masks: MaskSet) -> Iterable[Problem]:
        """Judge a whole set. By default, each mask in turn."""
        for sample in masks.samples:
            if fault := self.check_mask(sample, masks):
                yield Problem(sample.path, fault) if isinstance(fault, str) else fault

    def check_dataset(self, sets: Sequence[MaskSet]) -> Iterator[tuple[MaskSet, Problem]]:
        """Judge all sets together. By default, each set in turn."""
        for masks in sets:
            for problem in self.check(masks):
                yield masks, problem

    def merge(self, findings: Sequence[Finding], masks: MaskSet) -> Problem | None:
        """Return one problem of the whole set to report in place of these, if they are many."""
        return None

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        """What these findings do to training, in a line or two."""
        return self.section("Why it matters").split(". ")[0].rstrip(".") + "."

    def heading(self, findings: Sequence[Finding]) -> str:
        number = sum(finding.details.get("merged", 1) for finding in findings)
        nouns = {f"{noun}s": count(number, noun) for noun in ("mask", "image", "file")}
        verbs = zip(
            ("are", "have", "s"),
            ("is", "has", "s") if number == 1 else ("are", "have", ""),
            strict=True,
        )
        return self.headline.format(**nouns, **dict(verbs))

    @classmethod
    def edit_kind(cls) -> type[Edit] | None:
        return Clean if cls.remedy == "clean" else cls.remedy

    @classmethod
    def page(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or cls.name)

    @classmethod
    def summary(cls) -> str:
        return cls.page().partition("\n")[0]

    @classmethod
    def section(cls, heading: str) -> str:
        """The text under one of the page's headings, as one line."""
        text = cls.page().partition(f"## {heading}\n")[2].partition("\n## ")[0]
        return " ".join(text.split()) or cls.summary()

    @classmethod
    def overrides(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(Rule, method)
