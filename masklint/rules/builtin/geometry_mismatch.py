from collections.abc import Iterator

import numpy as np

from masklint.formats.raster import Array, Header
from masklint.rules import MaskSet, Problem, Rule

# Headers hold 32-bit floats or a few decimals, so tools round the same geometry differently.
_SPACING_TOLERANCE = 1e-3  # relative: one voxel in a thousand
_DIRECTION_TOLERANCE = 1e-3  # about the same, in radians
_ORIGIN_TOLERANCE = 0.05  # of a voxel: well below the half that tells its corner from its centre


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
                if image and (differences := _differences(sample.record.header, image.header)):
                    details = {"differs": list(differences)}
                    yield Problem(
                        sample.path, "; ".join(differences.values()), details, related=(path,)
                    )
                    break


def _differences(mask: Header, image: Header) -> dict[str, str]:
    if mask.crs and image.crs and mask.crs != image.crs:
        return {"crs": f"coordinate system is EPSG:{mask.crs}, the image's is EPSG:{image.crs}"}
    if not mask.affine or not image.affine or mask.affine == image.affine:
        return {}
    return _affine_differences(np.array(mask.affine), np.array(image.affine))


def _affine_differences(mask: Array, image: Array) -> dict[str, str]:
    if mask.shape != image.shape:
        return {}
    axes, image_axes = mask[:, :-1], image[:, :-1]
    origin, image_origin = mask[:, -1], image[:, -1]
    spacing, image_spacing = np.linalg.norm(axes, axis=0), np.linalg.norm(image_axes, axis=0)
    differences = {}
    if not np.allclose(spacing, image_spacing, rtol=_SPACING_TOLERANCE, atol=0):
        differences["spacing"] = (
            f"spacing is {_show(spacing)}, the image's is {_show(image_spacing)}"
        )
    tolerance = _DIRECTION_TOLERANCE * (spacing * image_spacing).max()
    if not np.allclose(axes * image_spacing, image_axes * spacing, atol=tolerance):
        differences["direction"] = "its axes point in other directions than the image's"
    if not np.allclose(origin, image_origin, rtol=0, atol=_ORIGIN_TOLERANCE * image_spacing.min()):
        differences["origin"] = f"origin is {_show(origin)}, the image's is {_show(image_origin)}"
    return differences


def _show(vector: Array) -> str:
    return "(" + ", ".join(f"{value + 0:.8g}" for value in vector.round(6)) + ")"
