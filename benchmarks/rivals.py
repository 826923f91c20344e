"""The scripts that masklint is timed against. Usage: python rivals.py NAME DATASET"""

import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from PIL import Image


def decode(pair):
    """The floor: decode the mask, and read the image's header."""
    image, mask = pair
    if mask.name.endswith(".nii.gz"):
        import nibabel

        return nibabel.load(image).shape == np.asanyarray(nibabel.load(mask).dataobj).shape
    return Image.open(image).size[::-1] == np.asarray(Image.open(mask)).shape[:2]


def unique(pair):
    pixels = np.asarray(Image.open(pair[1]))
    return Image.open(pair[0]).size[::-1] == pixels.shape[:2], len(np.unique(pixels))


def decode_both(pair):
    return [np.asarray(Image.open(path)).shape for path in pair]


def threshold(pairs):
    for _, mask in pairs:
        pixels = np.asarray(Image.open(mask).convert("L")) >= 128
        Image.fromarray(pixels.astype(np.uint8)).save(mask.with_suffix(".png"))
        mask.unlink()


def medpy(pairs):
    from medpy.metric.binary import dc

    for _, mask in pairs:
        prediction = mask.parents[2] / "predictions" / mask.name
        dc(np.asarray(Image.open(prediction)), np.asarray(Image.open(mask)))


if __name__ == "__main__":
    function, folder = globals()[sys.argv[1]], Path(sys.argv[2])
    files = list(
        zip(*(sorted((folder / name).iterdir()) for name in ("images", "masks")), strict=True)
    )
    if function in (threshold, medpy):
        function(files)
    else:
        with Pool(2) as pool:
            pool.map(function, files)
