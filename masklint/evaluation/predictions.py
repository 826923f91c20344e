"""Finding a model's predictions, and pairing them with the masks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from masklint.discovery.file_groups import divide
from masklint.discovery.pairing import Candidates, split_name
from masklint.discovery.vocabulary import role_of, split_of, words
from masklint.errors import MasklintError
from masklint.model.file_group import FileGroup
from masklint.model.layout import SetLayout
from masklint.storage.local import Storage
from masklint.storage.paths import compile_globs, fixed_part, is_within, name_of, parent


def list_predictions(pattern: str, storage: Storage, sets: Sequence[SetLayout]) -> list[FileGroup]:
    """The pictures in a folder or matching a glob, without the dataset's own files."""
    folder = storage.folder_of(fixed_part(pattern))
    match = compile_globs([pattern]).match
    listed = [path for path in storage.walk([folder]).paths() if match(path)]
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in _without_dataset_files(listed, sets):
        by_folder[parent(path)].append(name_of(path))
    groups = [group for at, names in by_folder.items() for group in divide(at, names)]
    if not groups:
        raise MasklintError(f"No predictions found in {pattern}. Check --predictions.")
    return [group for group in groups if role_of(group.affix) == "prediction"] or groups


def _without_dataset_files(paths: list[str], sets: Sequence[SetLayout]) -> list[str]:
    images = {image for layout in sets for image in (*layout.images, *layout.unlabelled)}
    masks = {mask for layout in sets for mask in layout.pairs}
    # Beside masks that have no images, discovery takes any folder of the same names for those.
    paths = [path for path in paths if path not in images] or paths
    return [path for path in paths if path not in masks] or paths


@dataclass
class Matches:
    #: Each prediction, with the masks of its image.
    pairs: dict[str, list[str]] = field(default_factory=dict)
    #: Predictions that cannot be used, and why.
    doubtful: dict[str, str] = field(default_factory=dict)


def match_predictions(layout: SetLayout, predictions: Sequence[FileGroup]) -> Matches:
    """By name, as masks are matched with images. Never by position."""
    claims: dict[str, list[str]] = defaultdict(list)
    matches = Matches()
    for mask, paths in _named_alike(layout, predictions):
        for path in paths:
            if len(paths) == 1:
                claims[path].append(mask)
            else:
                matches.doubtful[path] = (
                    f"one of {len(paths)} for {name_of(mask)}; pass a glob that picks one"
                )
    for path, masks in sorted(claims.items()):
        if len({layout.pairs[mask] or mask for mask in masks}) == 1:
            matches.pairs[path] = masks
        else:
            matches.doubtful[path] = "its name fits masks in several folders; name one as PATH"
    return matches


def _named_alike(
    layout: SetLayout, predictions: Sequence[FileGroup]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each mask, with the predictions in its split whose names fit it."""
    by_name: dict[str, list[FileGroup]] = defaultdict(list)
    for group in predictions:
        by_name[name_of(group.folder)].append(group)
    splits = {group: _split_in(group.folder, layout.root) for group in predictions}
    pools: dict[object, Candidates] = {}
    for group in layout.groups:
        name, split = name_of(group.folder), split_name(group)
        key = (name if name in by_name else "", split)
        if key not in pools:
            groups = by_name.get(name, predictions)
            pools[key] = Candidates([g for g in groups if not split or splits[g] in (split, None)])
        yield from zip(group.paths, _find(pools[key], group, layout), strict=True)


def _split_in(folder: str, root: str) -> str | None:
    names = folder[len(root) :].split("/") if is_within(folder, root) else [name_of(folder)]
    return next(filter(None, (split_of(words(name)) for name in reversed(names))), None)


def _find(candidates: Candidates, masks: FileGroup, layout: SetLayout) -> list[tuple[str, ...]]:
    if pairing := candidates.pair(masks):
        return pairing.images
    # Many tools name a prediction after the image.
    images = [layout.pairs.get(path) or (path,) for path in masks.paths]
    stems = [name_of(paths[0]).partition(".")[0] for paths in images]
    pairing = candidates.pair(FileGroup(masks.folder, masks.extension, (), masks.names, stems))
    return pairing.images if pairing else [()] * len(stems)
