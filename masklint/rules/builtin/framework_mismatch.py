from collections.abc import Iterator

from masklint.config.profiles import Profile
from masklint.model.scheme import is_id_like
from masklint.rules import MaskSet, Problem, Rule, Scheme

_MAX_8_BIT = 255


class FrameworkMismatch(Rule):
    """The framework named by `--profile` would reject or silently misread the masks.

    ## What it finds
    An encoding, ignore value, numbering or palette that the framework does not expect. There is
    one finding per set.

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
        if masks.profile and (faults := list(filter(None, _faults(masks, masks.profile)))):
            details = {"profile": masks.profile.title}
            if masks.profile.ids in faults or masks.profile.deep in faults:
                details["not_fixable"] = "only the loader can change this"
            yield Problem(masks.layout.folder, "; ".join(faults), details)


def _faults(masks: MaskSet, profile: Profile) -> Iterator[str]:
    """Yield the profile's words for each fault. They are empty for one that it does not mind."""
    scheme = masks.scheme
    headers = [sample.record.header for sample in masks.samples]
    if scheme.kind == "binary" and not all(header.bits == 1 for header in headers):
        yield from _binary_faults(scheme, profile)
    if any(header.palette for header in headers):
        yield profile.palette
    if scheme.kind == "colours":
        yield profile.colours or profile.ids
    elif scheme.kind == "classes" and scheme.values:
        yield from _class_faults(scheme, profile)


def _binary_faults(scheme: Scheme, profile: Profile) -> Iterator[str]:
    if scheme.foreground == profile.ignore:
        yield f"{profile.ignore} is {profile.title}'s ignore value: all foreground would be ignored"
    elif scheme.foreground != profile.foreground:
        yield profile.wrong_foreground.format(foreground=scheme.code(scheme.foreground))


def _class_faults(scheme: Scheme, profile: Profile) -> Iterator[str]:
    values, ignore = scheme.values, scheme.ignore
    yield profile.ids
    if not is_id_like(values) or (values[-1] == profile.ignore and values[-1] >= len(values)):
        yield profile.levels
    elif values != tuple(range(len(values))):
        yield profile.gaps
    elif values[-1] > _MAX_8_BIT:
        yield profile.deep
    if ignore is not None and ignore != profile.ignore_for(len(values), ignore):
        yield profile.other_ignore.format(value=ignore)
