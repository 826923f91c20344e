"""Deciding what to write for each mask of a set. Touches no file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from masklint.config.settings import FOREGROUNDS, Encoding
from masklint.dataset.storage import split_extension
from masklint.engine.run import Audit
from masklint.errors import MasklintError
from masklint.findings import Finding
from masklint.fixing import renumbering
from masklint.fixing.journal import Choice
from masklint.imaging.mask import Record
from masklint.imaging.recipe import Recipe
from masklint.imaging.refusals import rewrite_refusal
from masklint.rules import MaskSet, Sample
from masklint.wording import quote


@dataclass(frozen=True)
class FixOptions:
    encoding: Encoding | None = None
    output: str | None = None
    dry_run: bool = False
    unsafe_fixes: bool = False
    map: str | None = None
    to_ids: bool = False
    backup_dir: str | None = None


class Change(Struct, gc=False):
    path: str
    new_path: str
    format: str
    record: Record
    recipe: Recipe
    keep_palette: bool


@dataclass
class SetPlan:
    masks: MaskSet
    recipe: Recipe
    #: The run covers the whole set, and so may change its encoding.
    whole: bool
    #: What later runs should remember.
    choice: Choice
    hook: bool = False
    changes: list[Change] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def renumber_all_or_none(self) -> None:
        unreadable = any(path in self.masks.unreadable for path in self.masks.layout.pairs)
        if self.recipe.mapping and (self.refused or unreadable):
            self.notes.append(f"{self.masks.name} was not renumbered: all of its masks have to be.")
            self.changes, self.choice = [], replace(self.choice, map=None)
            self.recipe = replace(self.recipe, mapping=None)


def plan_set(masks: MaskSet, audit: Audit, options: FixOptions, earlier: Choice) -> SetPlan:
    settings, scheme, scope = audit.settings, masks.scheme, audit.survey.scope
    samples = [sample for sample in masks.samples if scope.holds(sample.path)]
    whole = not settings.staged and all(map(scope.holds, masks.layout.pairs))
    keep_names = earlier.keep_names if settings.keep_names is None else settings.keep_names
    scheme = replace(scheme, alpha_held=scheme.alpha_held or earlier.alpha_held)
    plan = SetPlan(
        masks,
        Recipe(scheme, settings.threshold),
        whole,
        replace(earlier, keep_names=keep_names),
        settings.staged,
    )
    _choose_values(plan, options, settings.for_set(masks.name).encoding)

    findings: dict[str, list[Finding]] = defaultdict(list)
    for finding in audit.findings:
        if finding.path in masks.by_path and audit.rules[finding.rule].remedy:
            findings[finding.path].append(finding)
    for sample in samples:
        _plan_mask(plan, sample, findings[sample.path], audit, options)
    if plan.refused and plan.changes:
        plan.choice = replace(plan.choice, alpha_held=scheme.alpha_held)
    if plan.changes and not masks.layout.trusted:
        plan.changes, plan.choice = [], earlier
        pattern = quote(masks.show(f"{masks.layout.folder}/{_own_files(masks)}".rstrip("/")))
        plan.refused = {
            masks.layout.folder: "these were only guessed to be masks, so none was changed. "
            f"If they are masks, run: masklint fix --masks {pattern}"
        }
    return plan


def _own_files(masks: MaskSet) -> str:
    """A glob for the set's files, where their folder holds others too."""
    pattern = masks.name.rpartition("/")[2]
    if masks.layout.folder != masks.layout.root or not masks.layout.images_name:
        return pattern if "*" in pattern and "." in pattern else ""
    return f"**/{pattern}"


def _choose_values(plan: SetPlan, options: FixOptions, configured: Encoding | None) -> None:
    masks, scheme = plan.masks, plan.masks.scheme
    if (options.map or options.to_ids) and not plan.whole:
        raise MasklintError(f"--map and --to-ids renumber a whole set. Name all of {masks.name}.")
    mapping = None
    if options.map and options.map != plan.choice.map and scheme.kind != "soft":
        noisy = any(sample.record.tally.noise for sample in masks.samples)
        mapping = renumbering.from_map(renumbering.parse_map(options.map), scheme, noisy)
        if not mapping:
            plan.notes.append(f"--map changes nothing in {masks.name} ({scheme.describe()}).")
        plan.choice = replace(plan.choice, map=options.map) if mapping else plan.choice
    if scheme.kind == "binary":
        _choose_foreground(plan, _asked_foreground(masks, options, mapping), configured)
        return
    if scheme.kind in ("classes", "colours") and plan.whole and not options.map:
        if options.to_ids:
            mapping = renumbering.consecutive(scheme)
        elif masks.profile:
            mapping = renumbering.for_profile(masks.profile, scheme)
    if mapping and (scheme.colour or any(old != new for old, new in mapping.items())):
        plan.recipe = replace(plan.recipe, mapping=mapping)
        if scheme.values_declared and not (scheme.table and scheme.colour):
            ids = sorted({mapping[value] for value in scheme.values})
            place = masks.show(scheme.table) if scheme.table else "your config or --classes"
            plan.notes.append(
                f'Now change {place}: {masks.name} has kind "classes" and classes {ids}.'
            )


def _asked_foreground(
    masks: MaskSet, options: FixOptions, mapping: renumbering.Mapping | None
) -> int | None:
    scheme = masks.scheme
    if mapping:
        if mapping[0] != 0 or not 0 < mapping[scheme.foreground] < 256:
            raise MasklintError("In a binary set, --map keeps 0 and moves foreground to 1-255.")
        return mapping[scheme.foreground]
    if options.encoding:
        return FOREGROUNDS[options.encoding]
    if masks.profile:
        return masks.profile.foreground
    if options.map and not scheme.colour:  # it has been applied already
        return int(scheme.foreground)
    return 1 if options.to_ids else None


def _choose_foreground(plan: SetPlan, asked: int | None, configured: Encoding | None) -> None:
    masks, scheme = plan.masks, plan.masks.scheme
    standing = FOREGROUNDS[configured] if configured else plan.choice.foreground
    wanted, present = asked or standing or 1, 255 if scheme.colour else int(scheme.foreground)
    plan.recipe = replace(plan.recipe, foreground=wanted if plan.whole else present)
    if plan.whole:
        plan.choice = replace(plan.choice, foreground=asked or plan.choice.foreground)
        if configured and wanted != standing:
            plan.notes.append(f'The config still has encoding = "{configured}". Change it.')
    elif wanted != present and not plan.hook:
        command = f"masklint fix {quote(masks.show(masks.layout.folder))}"
        plan.notes.append(
            f"{masks.name} stays 0/{present}. Only a run on all of it changes that: `{command}`"
        )


def _plan_mask(
    plan: SetPlan, sample: Sample, findings: Sequence[Finding], audit: Audit, options: FixOptions
) -> None:
    record, header, profile = sample.record, sample.record.header, plan.masks.profile
    recipe = _with_guesses(plan, sample, findings, audit) if options.unsafe_fixes else plan.recipe
    binary = recipe.scheme.kind == "binary"
    keep_name = plan.choice.keep_names or plan.hook or header.kept_name
    uniform = plan.whole and (binary or profile is not None) and not keep_name
    name, new_path = header.format, sample.path
    if (uniform or header.lossy) and _is_plain_picture(record):
        name, (stem, extension) = "PNG", split_extension(sample.path)
        new_path = sample.path if keep_name or extension == ".png" else f"{stem}.png"
    drop_palette = binary or bool(recipe.mapping or (plan.whole and profile and profile.palette))

    needed = recipe is not plan.recipe or bool(recipe.mapping)
    needed |= any(audit.rules[finding.rule].remedy == "clean" for finding in findings)
    if plan.whole:
        needed |= binary and not _is_tidy(record, recipe.foreground)
        needed |= uniform and (name, new_path) != (header.format, sample.path)
        needed |= drop_palette and header.palette
    if needed and (reason := rewrite_refusal(record, recipe)):
        plan.refused[sample.path] = reason
    elif needed:
        plan.changes.append(Change(sample.path, new_path, name, record, recipe, not drop_palette))


def _with_guesses(
    plan: SetPlan, sample: Sample, findings: Sequence[Finding], audit: Audit
) -> Recipe:
    """The set's recipe, with the unsafe fixes that this mask's findings call for."""
    recipe = plan.recipe
    for finding in findings:
        remedy, chosen = audit.rules[finding.rule].remedy, finding.rule in audit.settings.select
        if remedy == "resize":
            if finding.details["cause"] == "scaled" and not sample.record.header.affine:
                recipe = replace(recipe, resize_to=tuple(finding.details["image"]))
            else:
                plan.refused[sample.path] = (
                    "it keeps its size: resizing is a fair guess only for a picture of its "
                    "image's aspect ratio. Export it at the right size"
                )
        elif remedy == "invert" and chosen:
            recipe = replace(recipe, invert=True)
        elif remedy == "despeckle" and chosen:
            recipe = replace(recipe, speck_area=finding.details["max_area"])
    return recipe


def _is_plain_picture(record: Record) -> bool:
    """Whether a PNG can hold all that the file does."""
    header = record.header
    plain = header.affine is None and header.nodata is None and len(header.shape) == 2
    return plain and header.format not in ("NPY", "NIFTI", "NRRD")


def _is_tidy(record: Record, foreground: int) -> bool:
    header = record.header
    one_channel = record.layout == "single" and record.alpha == "none"
    eight_bits = header.bits == 8 or header.nodata is not None
    exact = record.tally.distinct <= 2 and {0, foreground}.issuperset(record.tally.values)
    return one_channel and eight_bits and exact and not header.lossy
