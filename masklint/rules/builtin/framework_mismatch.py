from collections.abc import Iterator

from masklint.config.profiles import Profile
from masklint.model.scheme import is_id_like
from masklint.rules import MaskSet, Problem, Rule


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
        if masks.profile and (found := list(_faults(masks, masks.profile))):
            details = {"profile": masks.profile.title}
            if masks.profile.ids in found or masks.profile.deep in found:
                details["not_fixable"] = "only the loader can change this"
            yield Problem(masks.layout.folder, "; ".join(found), details)


def _faults(masks: MaskSet, profile: Profile) -> Iterator[str]:
    scheme, values = masks.scheme, masks.scheme.values
    headers = [sample.record.header for sample in masks.samples]
    found = [profile.palette if any(header.palette for header in headers) else ""]
    if scheme.kind == "binary":
        one_bit = all(header.bits == 1 for header in headers)
        if scheme.foreground == profile.ignore and not one_bit:
            yield (
                f"{profile.ignore} is {profile.title}'s ignore value: "
                "all foreground would be ignored"
            )
        elif scheme.foreground != profile.foreground and not one_bit:
            yield profile.wrong_foreground.format(foreground=scheme.code(scheme.foreground))
    elif scheme.kind == "colours":
        found.append(profile.colours or profile.ids)
    elif scheme.kind == "classes" and values:
        found.append(profile.ids)
        if not is_id_like(values) or (values[-1] == profile.ignore and values[-1] >= len(values)):
            found.append(profile.levels)
        elif values != tuple(range(len(values))):
            found.append(profile.gaps)
        elif values[-1] > 255:
            found.append(profile.deep)
        ignore = scheme.ignore
        if ignore is not None and ignore != profile.ignore_for(len(values), ignore):
            found.append(profile.other_ignore.format(value=scheme.ignore))
    yield from filter(None, found)
