"""Why no masks were found, and how to get some: labels often arrive in another form."""

import re
from collections import Counter
from collections.abc import Sequence

from masklint.config.settings import Settings
from masklint.model.layout import Layout
from masklint.storage.local import Storage, is_raster_name
from masklint.storage.paths import Display, is_within, name_of, parent
from masklint.wording import count, some

CONVERT_ADVICE = "Convert such masks to PNG, TIFF, NIfTI or NRRD"
_SNIFF_BYTES = 64 * 1024
_MAX_SNIFFED = 60
#: The extension, what the start or end of such a file holds, and what to say.
_FORMS = (
    (
        ".json",
        rb'"shape_type"|"imagePath"',
        "labelme JSON, which holds polygons. Make masks with labelme's "
        "examples/semantic_segmentation/labelme2voc.py",
    ),
    (
        ".json",
        rb'"brushlabels"|"polygonlabels"',
        "a Label Studio export, which holds runs or polygons. Export the project as "
        "'Brush labels to PNG', or as COCO",
    ),
    (
        ".json",
        rb'"segmentation"\s*:|"iscrowd"|"supercategory"|(?s:"images"\s*:.*"file_name")',
        "COCO JSON, which holds polygons or runs. Make masks with pycocotools "
        "(`COCO.annToMask`), and save each as a PNG named after its image",
    ),
    (
        ".txt",
        rb"\A\s*\d+(?: +[01](?:\.\d+)?(?:e-\d+)?){6,}",
        "YOLO polygons. Scale each line's points by the image's size, fill them with "
        "`PIL.ImageDraw.polygon`, and save a PNG named after the image",
    ),
    (
        ".txt",
        rb"\A\s*\d+(?: +[01](?:\.\d+)?){4}\s*(?:\n|\Z)",
        "YOLO boxes, which outline no shapes. Export the labels for segmentation instead",
    ),
    (
        ".csv",
        rb'(?i)encodedpixels|rle_mask|,"?\d+ \d+ \d+ \d+ ',
        "a run-length CSV. Decode each row's `start length` pairs into an array (Kaggle counts "
        "from 1, usually down the columns), and save it as a PNG named after its image",
    ),
)
_VERDICTS = {"image": "taken for images", "prediction": "taken for predictions"}
_LABEL_STUDIO = re.compile(r"task-\d+-annotation-\d+-by-")
_LABEL_STUDIO_ADVICE = (
    "Label Studio's per-class PNGs, named by task and not by image. To train on them, merge each "
    "task's files into one mask and name it after the image in the project's JSON export"
)


def foreign_notes(layout: Layout) -> dict[str, str]:
    return {
        group.folder: f"these are {_LABEL_STUDIO_ADVICE}"
        for group in layout.groups
        if _LABEL_STUDIO.match(group.names[0])
    }


def explain_no_masks(
    targets: Sequence[str], layouts: Sequence[Layout], settings: Settings, storage: Storage
) -> str:
    show = Display()
    start = f"No masks found in {some([show(target) for target in targets], 3)}."
    for layout in layouts:
        for folder, cause in layout.listing.failures.items():
            return f"{start} {show(folder)} cannot be listed: {cause}."
    if settings.masks:
        return f"{start} Nothing there matches --masks {some([show(m) for m in settings.masks])}."
    for layout in layouts:
        for folder, note in foreign_notes(layout).items():
            return f"{start} In {show(folder)}, {note}."
        if found := _sniff(layout, storage):
            return f"{start} {show(found[0])} is {found[1]}."

    seen: Counter[tuple[str, str]] = Counter()
    for group, verdict in (pair for layout in layouts for pair in layout.verdicts.items()):
        if any(is_within(group.folder, t) or parent(t) == group.folder for t in targets):
            role = _VERDICTS.get(verdict.role, "skipped")
            seen[show(group.folder), f"{role}: {verdict.reason}"] += len(group.names)
    for files in (own for layout in layouts for own in layout.unchecked if own.may_be_masks):
        if not is_raster_name(first := files.paths[0]):
            return f"{start} {show(first)} may be one, but {files.reason}. {CONVERT_ADVICE}."
    if not seen:
        return f"{start} It holds no pictures in a format that masklint reads. Check the path."
    lines = [
        f"  {folder}: {count(number, 'file')} {why}"
        for (folder, why), number in seen.most_common(6)
    ]
    advice = (
        "If some of these are masks, name them: --masks FOLDER or --masks 'FOLDER/*_suffix.png'"
    )
    return "\n".join([start, *lines, advice])


def _sniff(layout: Layout, storage: Storage) -> tuple[str, str] | None:
    extensions = tuple({extension for extension, _, _ in _FORMS})
    candidates = [
        path for path in layout.listing.others if name_of(path).lower().endswith(extensions)
    ]
    for path in candidates[:: len(candidates) // _MAX_SNIFFED + 1]:
        try:
            with storage.peek(path) as file:
                text = file.read(_SNIFF_BYTES)
                file.seek(max(len(text), file.seek(0, 2) - _SNIFF_BYTES))
                text += file.read()
        except OSError:
            continue
        for extension, pattern, advice in _FORMS:
            if path.lower().endswith(extension) and re.search(pattern, text):
                return path, advice
    return None
