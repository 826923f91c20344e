from collections.abc import Iterator

import numpy as np

from masklint.formats.raster import Array, Header
from masklint.rules import MaskSet, Problem, Rule


class GeometryMismatch(Rule):
    """A volume or raster that lies elsewhere in space than its image.

    ## What it finds
    Differences in spacing, origin or direction between NIfTI or NRRD volumes, and in geo
    transform or coordinate system between GeoTIFFs. A TIFF with no geo tags is not compared.

    ## Why it matters
    Tools that resample in world coordinates put the label in the wrong place.

    ## How to fix it
    If the voxels line up, copy the image's geometry to the mask. If not, resample the mask onto
    the image with nearest neighbour.
    """

    name = "geometry-mismatch"
    severity = "error"
    headline = "{masks} lie{s} elsewhere in space than the image"
    superseded_by = ("size-mismatch",)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for sample in masks.samples:
            for path in sample.images if sample.record.header.affine else ():
                image = masks.images.get(path)
                if image and (found := _differences(sample.record.header, image.header)):
                    details = {"differs": list(found)}
                    yield Problem(sample.path, "; ".join(found.values()), details, related=(path,))
                    break


def _differences(mask: Header, image: Header) -> dict[str, str]:
    if mask.crs and image.crs and mask.crs != image.crs:
        return {"crs": f"coordinate system is EPSG:{mask.crs}, the image's is EPSG:{image.crs}"}
    if not mask.affine or not image.affine or mask.affine == image.affine:
        return {}
    own, other = np.array(mask.affine), np.array(image.affine)
    if own.shape != other.shape:
        return {}
    spacings = [np.linalg.norm(affine[:, :-1], axis=0) for affine in (own, other)]
    found = {}
    if not np.allclose(spacings[0], spacings[1], rtol=1e-3, atol=0):
        found["spacing"] = f"spacing is {_show(spacings[0])}, the image's is {_show(spacings[1])}"
    if not np.allclose(
        own[:, :-1] * spacings[1],
        other[:, :-1] * spacings[0],
        atol=1e-3 * (spacings[0] * spacings[1]).max(),
    ):
        found["direction"] = "its axes point in other directions than the image's"
    if not np.allclose(own[:, -1], other[:, -1], rtol=0, atol=0.05 * spacings[1].min()):
        found["origin"] = f"origin is {_show(own[:, -1])}, the image's is {_show(other[:, -1])}"
    return found


def _show(vector: Array) -> str:
    return "(" + ", ".join(f"{value + 0:.8g}" for value in vector.round(6)) + ")"
