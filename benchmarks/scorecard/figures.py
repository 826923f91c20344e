"""Repositories that hold flat pictures, and no masks."""

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.drawing import blobs, photo


def _logo(random):
    return blobs(random, (192, 192), [255]).resize((96, 96), Image.Resampling.LANCZOS)


def _qr_code(random):
    return Image.fromarray(np.kron(random.integers(0, 2, (24, 24)), np.full((4, 4), 255)) > 0)


def _chart(random):
    image = Image.new("RGB", (96, 96), "white")
    for bar in range(5):
        box = (8 + 16 * bar, int(random.integers(10, 80)), 20 + 16 * bar, 90)
        ImageDraw.Draw(image).rectangle(box, fill="#1f77b4")
    return image.convert("RGBA")


def _photo(random):
    return photo(random, blobs(random, (96, 96), [255]))


REPOSITORIES = {
    "a logo beside the only photo": {"assets/logo.png": _logo, "assets/team.jpg": _photo},
    "a word in a file's name": {"mask_rcnn_logo.png": _logo, "label.png": _qr_code},
    "a figure of a mask": {"demo.jpg": _photo, "demo_mask.png": _logo},
    "a project named for masks": {"Mask_RCNN/logo.png": _logo, "Mask_RCNN/art/loss.png": _chart},
    "a manual": {"manual/step1.png": _chart, "manual/step2.png": _logo},
    "charts": {f"segmentation-demo/charts/{name}.png": _chart for name in ("loss", "iou", "dice")},
    "codes": {f"codes/{number}.png": _qr_code for number in range(4)},
}


def write_repository(name, folder, random):
    for path, draw in REPOSITORIES[name].items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        draw(random).save(folder / path)
    for project in (folder, *folder.glob("Mask_RCNN")):
        (project / "README.md").write_text("# A project\n")
        (project / "train.py").write_text("print()\n")
