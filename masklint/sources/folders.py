"""From a listing to a layout: roles, then pairs, then sets."""

from collections import defaultdict
from collections.abc import Mapping

from masklint.config.classes import TABLE_NAMES
from masklint.config.settings import SetSettings, Settings
from masklint.discovery.class_tables import find_class_tables
from masklint.discovery.file_groups import divide
from masklint.discovery.pairing import Pairing, pair_series
from masklint.discovery.roles import Probe, assign_roles
from masklint.discovery.sets import gather_sets, kind_of
from masklint.discovery.unpaired import find_gaps
from masklint.discovery.vocabulary import role_of, words
from masklint.model.file_group import FileGroup, Role
from masklint.model.layout import Layout
from masklint.storage.local import Listing
from masklint.storage.paths import compile_globs, join, name_of, parent
from masklint.wording import count

_Declaration = tuple[Role, str] | None


def discover(root: str, listing: Listing, settings: Settings, probe: Probe) -> Layout:
    declarations = declared_sets(settings)
    found = _divide_all(listing, declarations)
    layout, paired = _arrange(root, listing, found, declarations, probe, asides=False)
    if not layout.sets and any(series.role == "aside" for series in found):
        layout, paired = _arrange(root, listing, found, declarations, probe, asides=True)
    find_gaps(layout, paired)
    find_class_tables(layout)
    return layout


def declared_sets(settings: Settings) -> dict[str, SetSettings]:
    """The globs that the user gave, by set name. --masks replaces those of the config."""
    own = {} if settings.masks else settings.sets
    return {
        name: globs for name, globs in {**own, "": settings}.items() if globs.masks or globs.images
    }


def _divide_all(listing: Listing, declarations: Mapping[str, SetSettings]) -> list[FileGroup]:
    # A glob is more exact than a folder, so `--masks data --images 'data/*.jpg'` works.
    claims: list[tuple[str, tuple[Role, str]]] = []
    for name, globs in declarations.items():
        claims += [(pattern, ("mask", name)) for pattern in globs.masks]
        claims += [(pattern, ("image", name)) for pattern in globs.images]
    claims.sort(key=lambda claim: (-len(claim[0]), claim[1][0] != "mask"))
    matchers = [(compile_globs([pattern]).match, claim) for pattern, claim in claims]
    found = []
    for folder, names in listing.rasters.items():
        groups: dict[_Declaration, list[str]] = defaultdict(list)
        for name in names if matchers else ():
            path = join(folder, name)
            groups[next((claim for match, claim in matchers if match(path)), None)].append(name)
        for declaration, members in (groups or {None: names}).items():
            for series in divide(folder, members):
                if declaration:
                    series.role, series.declared = declaration
                    series.named, series.reason = True, "declared"
                found.append(series)
    return found


def _arrange(
    root: str,
    listing: Listing,
    found: list[FileGroup],
    declarations: Mapping[str, SetSettings],
    probe: Probe,
    asides: bool,
) -> tuple[Layout, dict[FileGroup, Pairing]]:
    assign_roles(root, found, probe, asides)
    layout = Layout(root, listing, found, [])
    for role, option in (("mask", "masks"), ("image", "images")):
        if any(getattr(globs, option) for globs in declarations.values()):
            for series in found:
                if series.role == role and series.declared is None:
                    if role == "mask" and series.named and "" not in declarations:
                        layout.notes[series.folder] = "named as masks, but in no set of the config"
                    series.role = "image" if role == "mask" and not series.named else "other"
                    series.reason = f"not among the declared {option}"
    paired = _pair(root, found)
    masks = _credible_masks(layout, paired, asides)
    tables = {parent(path) for path in listing.others if name_of(path) in TABLE_NAMES}
    layout.sets = gather_sets(root, masks, paired, tables)
    named = {image for own in layout.sets if own.series[0].named for image in own.images}
    for own in layout.sets:
        # Beside masks that are named as such, an unnamed flat folder may be a model's output.
        own.may_be_output = asides or (not own.series[0].named and not named.isdisjoint(own.images))
    return layout, paired


def _pair(root: str, found: list[FileGroup]) -> dict[FileGroup, Pairing]:
    def having(role: Role) -> list[FileGroup]:
        return [series for series in found if series.role == role]

    paired = pair_series(root, having("mask"), having("image"))
    # Drawn or heavily cropped images are flat too. Named masks with no others claim them.
    alone = [series for series in having("mask") if series not in paired]
    labelled = {words(name_of(s.folder))[:-1] for s in alone if s.sure}  # `seg` of `seg_labels`
    flat = [
        s
        for s in alone
        if not s.named
        or (not s.sure and s.declared is None and words(name_of(s.folder)) in labelled)
    ]
    lonely = sorted(set(alone) - set(flat), key=lambda series: (series.folder, series.names[0]))
    if not lonely:  # where nothing is named, the flat files in colour are the images
        lonely, flat = ([s for s in flat if s.colour == colour] for colour in (False, True))
    if lonely and flat:
        for series, pairing in pair_series(root, lonely, flat).items():
            paired[series] = pairing
            for partner in pairing.partners:
                partner.role, partner.reason = "image", "its names match those of the masks"
    # A JPEG or soft mask with no telling name is neither flat nor a photo. Its partner decides.
    unsure = [series for series in having("image") if series.reason.startswith("not flat")]
    if unsure and not having("mask"):
        photos = [series for series in having("image") if series not in unsure]
        for series, pairing in pair_series(root, unsure, photos).items():
            series.role, series.reason = "mask", "flatter than the photos of the same names"
            paired[series] = pairing
    return paired


def _credible_masks(
    layout: Layout, paired: Mapping[FileGroup, Pairing], asides: bool
) -> list[FileGroup]:
    """The masks, without logos, diagrams and model outputs that only look like some."""
    masks = [series for series in layout.series if series.role == "mask"]
    claimed = {partner for s in masks if s.named and s in paired for partner in paired[s].partners}
    kinds = {kind_of(series) for series in paired} if len(paired) < len(masks) else set()
    affixes = {series.affix for series in paired if series.affix}
    folders = {series.folder for series in paired}
    any_named = any(series.named for series in masks)
    kept = []
    for series in masks:
        doubt = ""
        if series.declared is not None:
            pass
        elif series in paired:
            if not series.named and not series.evident and claimed & set(paired[series].partners):
                doubt = "may be predictions"
        elif series.folder in folders or kind_of(series) in kinds:
            pass
        elif asides:
            doubt = "no images go with them"
        elif not series.named:
            doubt = "no images go with them" if paired or any_named or not series.evident else ""
        elif paired and series.role_depth is None and series.affix not in affixes:
            doubt = "no images go with them"
        if not doubt:
            kept.append(series)
            continue
        series.role, series.reason = "other", f"{series.reason}, but {doubt}"
        if len(series.names) > 2 and role_of(series.affix) in (None, "mask"):
            layout.notes[series.folder] = (
                f"{count(len(series.names), 'file')} skipped ({series.reason}); "
                "pass --masks to check them"
            )
    return kept
