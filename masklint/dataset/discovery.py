"""From a listing to a layout: roles, then pairs, then sets."""

from collections import defaultdict
from collections.abc import Mapping

from masklint.config.classes import TABLE_NAMES
from masklint.config.paths import ancestors, compile_globs, is_within, join, name_of, parent
from masklint.config.settings import SetSettings, Settings
from masklint.dataset.gaps import find_gaps
from masklint.dataset.layout import DeadEntries, Layout
from masklint.dataset.pairing import Pairing, pair_series
from masklint.dataset.roles import Probe, assign_roles
from masklint.dataset.series import Series, divide
from masklint.dataset.sets import gather_sets, kind_of
from masklint.dataset.storage import Listing
from masklint.dataset.words import Role, role_of
from masklint.wording import count

_Declaration = tuple[Role, str] | None


def discover(root: str, listing: Listing, settings: Settings, probe: Probe) -> Layout:
    declarations = declared_sets(settings)
    found = _divide_all(listing, declarations)
    layout, paired = _arrange(root, listing, found, declarations, probe, asides=False)
    if not layout.sets and any(series.role == "aside" for series in found):
        layout, paired = _arrange(root, listing, found, declarations, probe, asides=True)
    find_gaps(layout, paired)
    _find_class_tables(layout)
    return layout


def declared_sets(settings: Settings) -> dict[str, SetSettings]:
    """The globs that the user gave, by set name. --masks replaces those of the config."""
    own = {} if settings.masks else settings.sets
    return {
        name: globs for name, globs in {**own, "": settings}.items() if globs.masks or globs.images
    }


def _divide_all(listing: Listing, declarations: Mapping[str, SetSettings]) -> list[Series]:
    # A glob is more exact than a folder, so `--masks data --images 'data/*.jpg'` works.
    claims: list[tuple[str, tuple[Role, str]]] = []
    for name, globs in declarations.items():
        claims += [(pattern, ("mask", name)) for pattern in globs.masks]
        claims += [(pattern, ("image", name)) for pattern in globs.images]
    claims.sort(key=lambda claim: (-len(claim[0]), claim[1][0] != "mask"))
    matchers = [(compile_globs([pattern]).match, claim) for pattern, claim in claims]
    found = []
    for folder, names in listing.pictures.items():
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
    found: list[Series],
    declarations: Mapping[str, SetSettings],
    probe: Probe,
    asides: bool,
) -> tuple[Layout, dict[Series, Pairing]]:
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
        if asides or (not own.series[0].named and not named.isdisjoint(own.images)):
            own.trusted = own.series[0].declared is not None
    return layout, paired


def _pair(root: str, found: list[Series]) -> dict[Series, Pairing]:
    def having(role: Role) -> list[Series]:
        return [series for series in found if series.role == role]

    paired = pair_series(root, having("mask"), having("image"))
    # Drawn or heavily cropped images are flat too. Named masks with no others claim them.
    alone = [series for series in having("mask") if series not in paired]
    lonely = [series for series in alone if series.sure or series.declared is not None]
    lonely = lonely or [series for series in alone if series.named]
    flat = list(set(alone) - set(lonely))
    flat.sort(key=lambda series: (series.folder, series.names[0]))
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


def _credible_masks(layout: Layout, paired: Mapping[Series, Pairing], asides: bool) -> list[Series]:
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


def _find_class_tables(layout: Layout) -> None:
    tables = {path for path in layout.listing.others if name_of(path) in TABLE_NAMES}
    for found in layout.sets if tables else ():
        folders = [f for f in ancestors(found.series[0].folder) if is_within(f, layout.root)]
        paths = (join(folder, name) for folder in folders for name in TABLE_NAMES)
        found.class_table = next((path for path in paths if path in tables), None)


def layout_from_pairs(
    root: str, listing: Listing, source: str, pairs: list[tuple[str, str]], present: set[str]
) -> Layout:
    """The layout that a `--pairs` file spells out. `present` are those of its files that exist."""
    images: dict[str, list[str]] = defaultdict(list)
    for image, mask in pairs:
        if mask in present:
            images[mask] += [image] if image in present and image not in images[mask] else []

    def series_of(paths: set[str], role: Role) -> list[Series]:
        folders: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths):
            folders[parent(path)].append(name_of(path))
        found = [series for folder, names in folders.items() for series in divide(folder, names)]
        for series in found:
            series.role, series.named, series.declared = role, True, name_of(source)
            series.reason = f"listed in {name_of(source)}"
        return found

    masks = series_of(set(images), "mask")
    photos = series_of({image for image, _ in pairs if image in present}, "image")
    assign_roles(root, masks + photos, lambda paths: {})
    owners = {path: series for series in photos for path in series.paths}
    paired = {}
    for series in masks:
        own = [tuple(images[path]) for path in series.paths]
        if partners := list(dict.fromkeys(owners[path] for paths in own for path in paths)):
            paired[series] = Pairing(own, partners, root, f"by {name_of(source)}")
    layout = Layout(root, listing, masks + photos, gather_sets(root, masks, paired, set()))
    for found in layout.sets:
        found.declared = None
        found.orphans = [mask for mask, own in found.pairs.items() if not own]
        found.unlabelled = {
            i: mask or i for i, mask in pairs if i in present and mask not in present
        }
        if dead := [name_of(mask or i) for i, mask in pairs if present.isdisjoint((i, mask))]:
            found.dead_entries.append(DeadEntries(source, tuple(dead)))
    _find_class_tables(layout)
    return layout
