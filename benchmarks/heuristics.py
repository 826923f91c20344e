"""Measure each heuristic rule on real datasets: planted faults caught, and false alarms.

Usage: python benchmarks/heuristics.py DATASETS

DATASETS is a folder with one dataset per subfolder. Each is copied, a seeded tenth of its masks
is spoiled in one way, and `masklint.check` runs on the copy. That is repeated for each fault.
"""

import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

import masklint
from masklint.api.checking import audit
from masklint.formats.reading import read_raster
from masklint.measure.mask import Mask
from masklint.model.scheme import own_foreground
from masklint.repair.cleaning import threshold

ROUNDS = 3
HEURISTICS = [
    "not-a-mask",
    "inverted-mask",
    "full-mask",
    "area-outlier",
    "specks",
    "recurring-mark",
    "misaligned-mask",
    "split-leakage",
]


def speckle(plane, random):
    plane = plane.copy()
    for row, column in random.integers(2, np.array(plane.shape) - 4, (20, 2)):
        side = random.integers(1, 3)
        plane[row : row + side, column : column + side] = 255 - plane[row, column]
    return plane


def click(plane, random):
    plane = np.zeros_like(plane)
    row, column = random.integers(8, np.array(plane.shape) - 8)
    plane[row : row + 3, column : column + 3] = 255
    return plane


def shift(plane, random):
    rows, columns = plane.shape[:2]
    down, right = [(rows // 12, 0), (0, -columns // 12), (rows // 16, columns // 16)][
        random.integers(3)
    ]
    padded = np.pad(plane, [(rows, rows), (columns, columns)] + [(0, 0)] * (plane.ndim - 2), "edge")
    return padded[rows - down : 2 * rows - down, columns - right : 2 * columns - right]


def stamp(plane, random):
    image = Image.fromarray(plane)
    ImageDraw.Draw(image).text((3, 2), "GE 7", fill=255)
    return np.where(np.asarray(image) > 127, 255, 0).astype(np.uint8)


# The name, the rule that should fire, whether it needs a binary set, and the change.
FAULTS = [
    ("the image saved over its mask", "not-a-mask", False, None),
    ("inverted", "inverted-mask", True, lambda plane, _: 255 - plane),
    ("all foreground", "full-mask", True, lambda plane, _: np.full_like(plane, 255)),
    ("one 3x3 click", "area-outlier", True, click),
    ("20 specks", "specks", True, speckle),
    ("text in 60% of a set", "recurring-mark", True, stamp),
    ("flipped vertically", "misaligned-mask", False, lambda plane, _: plane[::-1]),
    ("flipped horizontally", "misaligned-mask", False, lambda plane, _: plane[:, ::-1]),
    ("turned by 180 degrees", "misaligned-mask", False, lambda plane, _: plane[::-1, ::-1]),
    ("shifted by 8%", "misaligned-mask", False, shift),
]

# Changes to every mask of a set. `misaligned-mask` should report only the first.
WHOLE_SET_CHANGES = {
    "mirrored": lambda plane: plane[:, ::-1],
    "eroded by 3 px": lambda plane: ndimage.minimum_filter(plane, 7, axes=(0, 1)),
    "dilated by 10 px": lambda plane: ndimage.maximum_filter(plane, 21, axes=(0, 1)),
}


def load(masks, sample):
    with open(sample.path, "rb") as file:
        mask = Mask(read_raster(file))
    if masks.scheme.kind == "binary":
        return 255 * threshold(mask, own_foreground(sample.record, masks.scheme), 128)
    return mask.raster.pixels


def write_set(masks, planes, folder):
    """A plain copy of a set, with a link to each image."""
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for index, (sample, plane) in enumerate(zip(masks.samples, planes, strict=True)):
        image = Path(sample.images[0])
        (folder / "images" / f"{index}{image.suffix}").symlink_to(image)
        Image.fromarray(plane).save(folder / "masks" / f"{index}.png")


def plant(masks, planes, folder, fault, random):
    """(caught, planted) for one round."""
    _, rule, _, change = fault
    marked = [index for index, area in enumerate(masks.areas) if area]
    share = 0.6 if rule == "recurring-mark" else 0.1
    chosen = random.choice(marked, max(1, int(share * len(marked))), replace=False)
    for index in chosen:
        image = (
            Image.fromarray(change(planes[index], random))
            if change
            else Image.open(masks.samples[index].images[0])
        )
        image.save(folder / "masks" / f"{index}.png", compress_level=1)
    result = masklint.check(
        folder, select=rule, deep=rule == "misaligned-mask", cache_dir=folder / ".cache"
    )
    for index in chosen:
        Image.fromarray(planes[index]).save(folder / "masks" / f"{index}.png")
    if rule == "recurring-mark":
        return int(bool(result.findings)), 1
    flagged = {Path(finding.path).stem for finding in result.findings}
    return sum(str(index) in flagged for index in chosen), len(chosen)


def change_whole_set(masks, planes):
    """Count the masks, by change and by what `misaligned-mask` says of them."""
    verdicts = Counter()
    for name, change in WHOLE_SET_CHANGES.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_set(masks, [change(plane) for plane in planes], Path(scratch))
            result = masklint.check(scratch, select="misaligned-mask", deep=True, cache=False)
        verdicts.update((name, f.details.get("transform", "unnamed")) for f in result.findings)
        verdicts[name, "not reported"] += len(planes) - len(result.findings)
    return verdicts


def plant_copies(masks, folder, random):
    """Resized JPEG copies in a test split. Returns (caught, planted)."""
    for name in ("images", "masks"):
        (folder / "test" / name).mkdir(parents=True)
        (folder / "train").mkdir(exist_ok=True)
        shutil.move(folder / name, folder / "train")
    chosen = random.choice(len(masks.samples), max(2, len(masks.samples) // 10), replace=False)
    for index in chosen:
        image = Image.open(masks.samples[index].images[0]).convert("RGB")
        scale = random.uniform(0.5, 1.2)
        image = image.resize((round(image.width * scale), round(image.height * scale)))
        image.save(folder / "test" / "images" / f"{index}.jpg", quality=80)
        shutil.copy(folder / "train" / "masks" / f"{index}.png", folder / "test" / "masks")
    return len(
        masklint.check(folder, select="split-leakage", deep=True, cache=False).findings
    ), len(chosen)


def false_copies(masks, folder):
    """Alternate images go to two splits, so that neighbouring frames face each other."""
    for index, sample in enumerate(masks.samples):
        for name, path in (("images", Path(sample.images[0])), ("masks", Path(sample.path))):
            target = folder / ("train", "test")[index % 2] / name / f"{index}{path.suffix}"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(path)
    findings = masklint.check(folder, select="split-leakage", deep=True, cache=False).findings
    return [finding.path for finding in findings if "nearly" in finding.message]


def report_alarms(found, datasets):
    """Print the heuristics' findings on a dataset as it is, and return their rules."""
    findings = [finding for finding in found.findings if finding.rule in HEURISTICS]
    for finding in findings:
        path = Path(finding.path).relative_to(datasets)
        print(f"as it is: {finding.rule} {path}: {finding.message}")
    return [finding.rule for finding in findings]


def main(datasets):
    caught, planted, alarms = Counter(), Counter(), Counter()
    verdicts = Counter()
    random, total = np.random.default_rng(0), 0
    for dataset in sorted(path for path in datasets.iterdir() if path.is_dir()):
        try:
            found = audit(dataset, deep=True, cache=False)
        except masklint.MasklintError:
            continue
        total += sum(len(masks.samples) for masks in found.sets)
        alarms.update(report_alarms(found, datasets))
        for masks in found.sets:
            pairs = [s for s in masks.samples if s.images and s.record.header.frames == 1]
            if len(pairs) < max(7, len(masks.samples)):
                continue
            planes = [load(masks, sample) for sample in masks.samples]
            one_each = len(masks.masks_of) > len(pairs) / 2
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, "planted")
                write_set(masks, planes, folder)
                for fault in FAULTS:
                    name, rule, binary, _ = fault
                    if (binary and masks.scheme.kind != "binary") or (
                        rule == "misaligned-mask" and not one_each
                    ):
                        continue
                    for _ in range(1 if rule == "recurring-mark" else ROUNDS):
                        hits, number = plant(masks, planes, folder, fault, random)
                        caught[name, rule] += hits
                        planted[name, rule] += number
                if one_each:
                    verdicts += change_whole_set(masks, planes)
                    key = "a resized JPEG copy in another split", "split-leakage"
                    hits, number = plant_copies(masks, folder, random)
                    caught[key] += hits
                    planted[key] += number
                    if wrong := false_copies(masks, Path(scratch, "dealt")):
                        print(f"in alternate splits: {len(wrong)} copies in {dataset.name}")
    print(*(f"all {name}: {n} {said}" for (name, said), n in sorted(verdicts.items())), sep="\n")
    print(f"\n| Rule | Planted fault | Caught | Findings on {total:,} masks as they are |")
    print("|---|---|---|---|")
    for (name, rule), number in planted.items():
        share = caught[name, rule] / number
        print(f"| `{rule}` | {name} | {share:.0%} of {number} | {alarms[rule]} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
