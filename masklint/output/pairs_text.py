"""`pairs`: which file was taken for what, and why."""

from collections import defaultdict
from collections.abc import Iterator

from masklint.discovery.set_names import describe_files
from masklint.engine.survey import Survey
from masklint.model.file_group import FileGroup
from masklint.model.layout import Layout
from masklint.output.formats import to_csv, to_json
from masklint.output.terminal import bold, first_rows, table
from masklint.storage.paths import join
from masklint.wording import count, printable, some

_ROLES = {"mask": "masks", "image": "images", "prediction": "predictions"}


def _groups(layout: Layout) -> list[tuple[str, str, int, str]]:
    """(role, files, how many, why). Folders that were judged alike share a row."""
    alike: dict[tuple[object, ...], list[FileGroup]] = defaultdict(list)
    owners = {group: found.name for found in layout.sets for group in found.groups}
    roles: dict[str, set[str]] = defaultdict(set)
    for group, verdict in layout.verdicts.items():
        roles[group.folder].add(verdict.role)
        alike[verdict, owners.get(group), group.folder.count("/")].append(group)
    rows = []
    for members in alike.values():
        mixed = any(len(roles[group.folder]) > 1 for group in members)
        role, why, _ = layout.verdicts[members[0]]
        files = describe_files(layout.root, members, mixed)
        rows.append((_ROLES.get(role, role), files, sum(len(g.names) for g in members), why))
    order = [*_ROLES.values(), "skipped"]
    return sorted(rows, key=lambda row: (order.index(row[0]), row[1]))


def render_pairs(survey: Survey, verbose: bool) -> Iterator[str]:
    show, limit = survey.show, None if verbose else 3
    for layout in survey.layouts:
        yield printable(f"In {show(layout.root)}:")
        rows = [(role, files, count(n, "file"), why) for role, files, n, why in _groups(layout)]
        yield from table(rows, "  ") if verbose else first_rows(rows, 30, "  ")
    for found in survey.chosen:
        masks = survey.scope.masks(found)
        paired = sum(bool(found.pairs[mask]) for mask in masks)
        yield ""
        how = printable(f"{paired:,} paired {found.how}".rstrip())
        yield f"{bold(found.name)}  {count(len(masks), 'mask')}, {how}"
        pairs = [
            (show(m), "->", some(list(map(show, found.pairs[m])))) for m in masks if found.pairs[m]
        ]
        yield from first_rows(pairs, limit, "  ")
        lonely = [(show(path), "has no image") for path in found.orphans]
        lonely += [(show(path), "has no mask") for path in found.unlabelled]
        yield from first_rows(lonely, limit, "  ")
    yield "\nIf this is wrong, pass --masks and --images, each a folder or a glob."


def pairs_json(survey: Survey) -> str:
    show = survey.show
    sets = [
        {
            "name": found.name,
            "how": found.how,
            "pairs": [
                {
                    "mask": show(mask),
                    "images": list(map(show, found.pairs[mask])),
                    "splits": [split.name for split in found.splits_of(mask)],
                }
                for mask in survey.scope.masks(found)
            ],
            "images_without_mask": list(map(show, found.unlabelled)),
        }
        for found in survey.chosen
    ]
    groups = [
        {"role": role, "files": show(join(layout.root, files)), "count": number, "why": why}
        for layout in survey.layouts
        for role, files, number, why in _groups(layout)
    ]
    return to_json({"sets": sets, "groups": groups})


def pairs_csv(survey: Survey) -> str:
    rows = (
        (survey.show(image) if image else "", survey.show(mask), found.name)
        for found in survey.chosen
        for mask in survey.scope.masks(found)
        for image in found.pairs[mask] or ("",)
    )
    return to_csv(("image", "mask", "set"), rows)
