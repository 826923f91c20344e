from collections.abc import Iterator, Sequence
from typing import NamedTuple

from masklint.config.profiles import Profile
from masklint.model.scheme import is_id_like
from masklint.repair.clean_options import CleanOptions
from masklint.repair.obstacles import rewrite_obstacle
from masklint.rules import MaskSet, Problem, Rule, Sample, Scheme
from masklint.rules.misreadings import Misreading, misreading, unsure_masks
from masklint.storage.paths import name_of
from masklint.wording import count

_MAX_8_BIT = 255
_UP_TO_THE_LOADER = "only the loader can change this"
_TOO_MANY = "the set has more classes than there are ids below 255. Merge some with --map"


class _Fault(NamedTuple):
    #: Empty if the framework does not mind.
    words: str
    not_fixable: str = ""
    #: The masks that have it. None if it is the whole set's.
    samples: Sequence[Sample] | None = None


class FrameworkMismatch(Rule):
    """The framework named by `--profile` would reject or silently misread the masks.

    ## What it finds
    An encoding, ignore value or numbering that the framework does not expect. Also files that its
    reader cannot load or would change: other formats, rare TIFF codecs, palettes, 2- and 4-bit
    greys and min-is-white TIFFs. There is one finding per set.

    ## Why it matters
    Training crashes or, worse, runs and learns nothing.

    ## How to fix it
    Run `masklint fix --profile NAME`. It writes the masks that the framework needs, and lists
    what is left to you.
    """

    name = "framework-mismatch"
    severity = "error"
    headline = "the framework would misread these masks"
    remedy = "clean"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        if not (profile := masks.profile):
            return
        faults = [*_value_faults(masks, profile), *_file_faults(masks, profile)]
        if faults := [fault for fault in faults if fault.words]:
            details = {"profile": profile.title}
            if reason := _why_not_fixable(faults, masks):
                details["not_fixable"] = reason
            gist = "; ".join(fault.words.partition(" (")[0] for fault in faults)
            yield Problem(
                masks.layout.folder, "; ".join(f.words for f in faults), details, gist=gist
            )


def _why_not_fixable(faults: list[_Fault], masks: MaskSet) -> str | None:
    if reason := next((fault.not_fixable for fault in faults if fault.not_fixable), None):
        return reason
    unsure, cleaning = unsure_masks(masks), CleanOptions(masks.scheme)
    for fault in faults:
        for sample in fault.samples or (s for s in masks.samples if s.record.tally.high):
            if reason := unsure.get(sample.path) or rewrite_obstacle(sample.record, cleaning):
                return f"{name_of(sample.path)}: {reason}"
    return None


def _file_faults(masks: MaskSet, profile: Profile) -> Iterator[_Fault]:
    """Yield a fault for each way to be misread. An example follows the colon, and may vary."""
    groups: dict[str, list[Sample]] = {}
    examples: dict[str, Misreading] = {}
    for sample in masks.samples:
        if fault := misreading(sample, masks.scheme, profile):
            way = fault.words.partition(":")[0] + fault.not_fixable
            groups.setdefault(way, []).append(sample)
            examples.setdefault(way, fault)
    for way, samples in groups.items():
        words = f"{profile.title} {examples[way].words}"
        if len(samples) < len(masks.samples):
            words += f" ({count(len(samples), 'mask')}, such as {name_of(samples[0].path)})"
        yield _Fault(words, examples[way].not_fixable, samples)


def _value_faults(masks: MaskSet, profile: Profile) -> Iterator[_Fault]:
    scheme = masks.scheme
    if scheme.kind == "binary":
        if not profile.divides and any(s.record.header.bits > 1 for s in masks.samples):
            yield from _binary_faults(scheme, profile)
    elif scheme.kind == "soft":
        yield _Fault(profile.soft, "thresholding loses information. To do it, pass --kind binary")
    elif profile.ids:
        yield _Fault(profile.ids, _UP_TO_THE_LOADER)
    elif scheme.kind == "colours":
        yield _Fault(profile.colours, "" if profile.holds(len(scheme.values)) else _TOO_MANY)
    elif scheme.kind == "classes" and scheme.values:
        yield from _class_faults(scheme, profile)
    elif any(sample.record.tally.high > _MAX_8_BIT for sample in masks.samples):
        words = profile.colours if scheme.colour else profile.deep
        yield _Fault(words, "its values number objects, and only you know their classes")


def _binary_faults(scheme: Scheme, profile: Profile) -> Iterator[_Fault]:
    if scheme.foreground == profile.ignore:
        yield _Fault(
            f"{profile.ignore} is {profile.title}'s ignore value: all foreground would be ignored"
        )
    elif scheme.foreground != profile.foreground:
        yield _Fault(profile.wrong_foreground.format(foreground=scheme.code(scheme.foreground)))


def _class_faults(scheme: Scheme, profile: Profile) -> Iterator[_Fault]:
    values, ignore = scheme.values, scheme.ignore
    not_fixable = "" if profile.holds(len(values)) else _TOO_MANY
    if words := _numbering_fault(scheme, profile):
        yield _Fault(words, not_fixable)
    if ignore is not None and not profile.ignores(ignore, len(values)):
        yield _Fault(profile.other_ignore.format(value=ignore), not_fixable)


def _numbering_fault(scheme: Scheme, profile: Profile) -> str:
    values = scheme.values
    if profile.deep and values[-1] > _MAX_8_BIT:
        return profile.deep
    ends_in_white = values[-1] == profile.ignore and values[-1] >= len(values)
    if values[0] < 0 or not is_id_like(values) or ends_in_white:
        return profile.levels
    if profile.ignore in values:
        return f"{profile.ignore} is {profile.title}'s ignore value: that class would be ignored"
    if profile.no_zero and values[0] > 0 and scheme.ignore != 0:
        return profile.no_zero.format(value=values[0])
    return profile.gaps if values != tuple(range(len(values))) else ""
