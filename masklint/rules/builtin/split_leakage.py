from collections import defaultdict
from collections.abc import Iterator, Sequence

from masklint.discovery.vocabulary import split_order
from masklint.measure.near_duplicates import find_lookalikes, signature
from masklint.model.layout import Split
from masklint.rules import ImageFile, MaskSet, Picture, Problem, Rule


class SplitLeakage(Rule):
    """One image in two splits.

    ## What it finds
    Files with the same bytes, or one file listed in two splits. With `--deep`, also copies that
    were re-encoded or resized. Splits come from folder names, `--split` and `ImageSets`.

    ## Why it matters
    The model is tested on what it was trained on, so the score is too high.

    ## How to fix it
    Remove the image from one split. If it is a frame or a slice, split by video or by patient.
    """

    name = "split-leakage"
    severity = "error"
    headline = "{images} {are} in two splits"
    compares_images = True

    def measure_image(self, image: Picture) -> bytes | None:
        return signature(image)

    def check_dataset(self, sets: Sequence[MaskSet]) -> Iterator[tuple[MaskSet, Problem]]:
        scopes: dict[str, dict[str, tuple[MaskSet, Split]]] = defaultdict(dict)
        for masks in sets:
            for path, splits in masks.layout.splits.items():
                if len(splits) > 1:
                    message = f"listed in both {splits[0].name} and {splits[1].name}"
                    yield masks, Problem(path, message, {"splits": [s.name for s in splits]})
                elif (image := masks.images.get(path)) and (image.digest or image.measures):
                    scopes[splits[0].scope].setdefault(path, (masks, splits[0]))
        for members in scopes.values():
            for first, copy, how in self._leaks(members):
                (masks, split), source = members[copy], members[first][1]
                shown = masks.show(first)
                details = {"other": shown, "splits": [source.name, split.name]}
                message = f"{how} {shown} ({source.name})"
                yield masks, Problem(copy, message, details, related=(first,))

    def _leaks(self, members: dict[str, tuple[MaskSet, Split]]) -> Iterator[tuple[str, str, str]]:
        """The later split takes the blame."""
        names = sorted({split.name for _, split in members.values()}, key=split_order)
        digests: dict[str, str] = {}
        signatures: dict[str, bytes] = {}
        for name in names if len(names) > 1 else ():
            files = _images_in(name, members)
            exact = {path for path, file in files.items() if file.digest in digests}
            for path in exact:
                yield digests[files[path].digest], path, "the same file as"
            new = self._signatures({path: files[path] for path in files if path not in exact})
            for path, first in find_lookalikes(new, signatures):
                yield first, path, "nearly the same picture as"
            signatures |= new
            digests = {file.digest: path for path, file in files.items() if file.digest} | digests

    def _signatures(self, files: dict[str, ImageFile]) -> dict[str, bytes]:
        measures = {path: (file.measures or {}).get(self.name) for path, file in files.items()}
        return {path: measure for path, measure in measures.items() if measure}


def _images_in(name: str, members: dict[str, tuple[MaskSet, Split]]) -> dict[str, ImageFile]:
    """Return the images of the split with this name, without blank tiles."""
    return {
        path: masks.images[path]
        for path, (masks, split) in sorted(members.items())
        if split.name == name and not masks.is_blank(path)
    }
