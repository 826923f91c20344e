"""Judging what a loader gave, by the ordinary rules and by those for loaders."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from masklint.config.settings import Settings
from masklint.engine.in_memory import MemoryAudit, measure_source, rules_for_arrays, survey_of
from masklint.engine.judging import judge
from masklint.engine.registry import Plugin, choose_rules
from masklint.loaders.advice import advice_for
from masklint.loaders.drawing import Draw
from masklint.loaders.flat_pairs import FlatPairs
from masklint.loaders.rules.base import LoaderRule
from masklint.loaders.rules.erased_foreground import ErasedForeground
from masklint.loaders.rules.item_crash import ItemCrash
from masklint.loaders.rules.misaligned_mask import MisalignedInLoader
from masklint.loaders.rules.no_items import NoItems
from masklint.loaders.rules.non_binary import NonBinaryInLoader
from masklint.loaders.rules.normalised_mask import NormalisedMask
from masklint.loaders.rules.separate_transforms import SeparateTransforms
from masklint.loaders.rules.shrunk_labels import ShrunkLabels
from masklint.loaders.rules.smooth_resize import SmoothResize
from masklint.loaders.rules.unrelated_masks import UnrelatedMasks
from masklint.loaders.rules.unscaled_labels import UnscaledLabels
from masklint.loaders.rules.unused_class import UnusedInLoader
from masklint.loaders.rules.wrong_pairing import WrongPairing
from masklint.loaders.softness import has_matte_edges, is_soft_on_purpose
from masklint.model.finding import Finding
from masklint.model.layout import Unchecked
from masklint.model.scheme import Scheme
from masklint.rules import MaskSet, Rule
from masklint.schemes.inferred import infer_scheme

LOADER_RULES = (
    ErasedForeground,
    ItemCrash,
    MisalignedInLoader,
    NoItems,
    NonBinaryInLoader,
    NormalisedMask,
    SeparateTransforms,
    ShrunkLabels,
    SmoothResize,
    UnrelatedMasks,
    UnscaledLabels,
    UnusedInLoader,
    WrongPairing,
)
#: Crops and one-hot planes set these off in a sound loader. They run only if they are selected.
_OFF_FOR_LOADERS = (
    "area-outlier",
    "empty-mask",
    "extra-axis",
    "full-mask",
    "inverted-mask",
    "inverted-set",
    "recurring-mark",
    "specks",
    "split-leakage",
)


@dataclass(kw_only=True)
class LoaderAudit(MemoryAudit):
    draw: Draw

    def shown_findings(self) -> list[Finding]:
        """Each message stands alone: it names the item, and ends in the advice."""
        shown = super().shown_findings()
        for own, finding in zip(shown, self.findings, strict=True):
            place = f"{finding.path}: " if finding.path in self.members else ""
            own.message = f"{place}{own.message}. {own.details['advice']}"
        return shown


def rules_for_loaders(settings: Settings, plugins: Iterable[Plugin]) -> list[Rule]:
    rules = choose_rules(structs.replace(settings, deep=True), [*LOADER_RULES, *plugins])
    off = set(_OFF_FOR_LOADERS).difference(settings.select)
    ordinary = rules_for_arrays(rules)
    fitting = (rule for rule in rules if isinstance(rule, LoaderRule) or rule in ordinary)
    return [rule for rule in fitting if rule.name not in off]


def audit_draw(draw: Draw, path: str, rules: Sequence[Rule], settings: Settings) -> LoaderAudit:
    masks = measure_source(draw.source, rules, settings)
    masks.scheme = _scheme_of(masks)
    pairs = FlatPairs(draw.source, masks.scheme)
    for rule in rules:
        if isinstance(rule, LoaderRule):
            rule.draw, rule.pairs = draw, pairs
    by_name = {rule.name: rule for rule in rules}
    found = [f for f in judge([masks], rules, settings) if not _is_sound_in_a_loader(f, masks)]
    causes = (by_name[finding.rule] for finding in found)
    explained = {name for rule in causes if isinstance(rule, LoaderRule) for name in rule.explains}
    members = {member.key: member for member in (*draw.source.samples, *draw.crashes)}
    findings = [_with_advice(f, by_name[f.rule]) for f in found if f.rule not in explained]
    findings.sort(key=lambda f: members[f.path].item if f.path in members else -1)

    survey = survey_of(masks)
    survey.notes = draw.notes + ([] if findings else _assumptions(draw, masks))
    others = draw.roles.others if draw.roles else []
    survey.unchecked = [Unchecked([path], f"{name} was not taken for the mask") for name in others]
    return LoaderAudit(settings, survey, by_name, findings, path=path, members=members, draw=draw)


def _scheme_of(masks: MaskSet) -> Scheme:
    """Return the inferred scheme, but decide afresh whether the masks are soft."""
    scheme, ramps = masks.scheme, SmoothResize.ramps(masks).values()
    if scheme.kind_declared:
        return scheme
    if is_soft_on_purpose(masks, ramps):
        return Scheme(kind="soft")
    # Thin structures that were shrunk smoothly hardly reach 1, and so pass for probabilities.
    blurred = [ramp for ramp in ramps if ramp.is_blurred]
    if scheme.kind == "soft" and blurred and not has_matte_edges(blurred):
        binary = infer_scheme([sample.record for sample in masks.samples], kind="binary")
        return structs.replace(binary, kind_declared=False)
    return scheme


def _is_sound_in_a_loader(finding: Finding, masks: MaskSet) -> bool:
    if finding.rule == "channel-count":
        # The planes of a multi-label mask are equal where it is empty.
        layouts = {s.record.layout for s in masks.samples if s.record.tally.distinct > 1}
        return not layouts or "bands" in layouts
    # A crop or a shrink leaves a pixel or two of a class, which may be in no other sample.
    if finding.details.get("cause") in ("stray-pixels", "outvoted"):
        values = masks.by_path[finding.path].record.tally.values
        return isinstance(sum(values), int) and not masks.scheme.kind_declared
    return False


def _with_advice(finding: Finding, rule: Rule) -> Finding:
    """`fix` rewrites files, and so cures nothing here."""
    details = {k: v for k, v in finding.details.items() if k not in ("not_fixable", "fix_with")}
    details["advice"] = advice_for(finding, rule)
    return replace(finding, fixable=False, edit=None, details=details)


def _has_foreground(draw: Draw) -> bool:
    return any(sample.has_foreground for sample in draw.source.samples.values())


def _assumptions(draw: Draw, masks: MaskSet) -> list[str]:
    """Return what a run with no findings took on trust."""
    scheme = masks.scheme
    if scheme.kind == "soft" and not scheme.kind_declared:
        return ["The masks were taken to be soft on purpose. If they are not, pass --kind binary."]
    if draw.is_unconverted:
        return ["The masks are still PIL images. Probe the loader with its transforms as well."]
    if masks.samples and not (any(masks.areas) and _has_foreground(draw)):
        return ["No mask that was taken has any foreground."]
    return []
