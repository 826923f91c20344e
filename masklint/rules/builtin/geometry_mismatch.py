import math
from collections.abc import Iterator

import numpy as np

from masklint.config.profiles import Profile
from masklint.formats.raster import Affine, Array, Header
from masklint.model.finding import Severity
from masklint.rules import MaskSet, Problem, Rule, Sample

# Headers hold 32-bit floats or a few decimals, so tools round the same geometry differently.
_SPACING_TOLERANCE = 1e-3  # relative: one voxel in a thousand
_DIRECTION_TOLERANCE = 1e-3  # about the same, in radians
_ORIGIN_TOLERANCE = 0.05  # of a voxel: well below the half that tells its corner from its centre
_CRS_TOLERANCE = 1e-7  # relative: under a metre on the ground


class GeometryMismatch(Rule):
    """A volume or raster that lies elsewhere in space than its image.

    ## What it finds
    Differences in spacing, origin or direction between NIfTI or NRRD volumes, and in geo
    transform or coordinate system between GeoTIFFs. A TIFF with no geo tags is not compared.

    Volumes are placed as ITK places them, and GeoTIFFs as GDAL does. It is a warning if only
    nibabel sees a difference, or if two coordinate systems are stated in ways that cannot be
    compared. `--profile nnunet` holds spacing to nnU-Net's own limit, 1 in 100,000.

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
            problems = [
                problem
                for path in (sample.images if sample.record.header.affine else ())
                if path in masks.images and (problem := _compare(sample, path, masks))
            ]
            if problems:
                yield min(problems, key=lambda problem: problem.severity == "warning")


def _compare(sample: Sample, image_path: str, masks: MaskSet) -> Problem | None:
    mask, image, profile = sample.record.header, masks.images[image_path].header, masks.profile
    errors = _crs_difference(mask, image) or _differences(mask, image, profile)
    if not (differences := errors or _doubts(mask, image, profile)):
        return None
    message = "; ".join(differences.values())
    details: dict[str, object] = {"differs": list(differences)}
    if profile and errors:
        details["not_fixable"] = "only you know whether to copy the image's geometry or to resample"
    severity: Severity | None = None if errors else "warning"
    return Problem(sample.path, message, details, related=(image_path,), severity=severity)


def _differences(mask: Header, image: Header, profile: Profile | None) -> dict[str, str]:
    if mask.traits.is_picture != image.traits.is_picture:  # a map and a scan share no space
        return {}
    differences = _affine_differences(mask.affine, image.affine)
    if profile and profile.spacing_tolerance and not mask.traits.is_picture:
        strict = _affine_differences(mask.affine, image.affine, profile.spacing_tolerance)
        if "spacing" in strict:
            differences["spacing"] = f"{strict['spacing']}, which {profile.title} rejects"
    return differences


def _doubts(mask: Header, image: Header, profile: Profile | None) -> dict[str, str]:
    """Return the differences that depend on the reader, or that cannot be settled."""
    if mask.crs_terms and image.crs_terms and not _are_comparable(mask, image):
        ours, theirs = _crs_name(mask), _crs_name(image)
        return {"crs": f"coordinate system is {ours}, the image's is {theirs}: they may differ"}
    if profile and profile.volume_endings:  # it reads volumes itself, with ITK
        return {}
    differences = _affine_differences(mask.nibabel_affine, image.nibabel_affine)
    return {what: f"in nibabel, though not in ITK, {words}" for what, words in differences.items()}


def _crs_name(header: Header) -> str:
    return f"EPSG:{header.crs}" if header.crs else "user-defined"


def _are_comparable(mask: Header, image: Header) -> bool:
    if mask.crs == image.crs and mask.crs_terms == image.crs_terms:
        return True
    shared = dict(mask.crs_terms).keys() & dict(image.crs_terms).keys()
    geographic = ("kind", "geographic") in mask.crs_terms
    defining = {"datum", "semi-major axis"} if geographic else {"projection"}
    return bool(mask.crs and image.crs) or not shared.isdisjoint(defining)


def _crs_difference(mask: Header, image: Header) -> dict[str, str]:
    words = f"coordinate system is {_crs_name(mask)}, the image's is {_crs_name(image)}"
    if mask.crs and image.crs:
        return {"crs": words} if mask.crs != image.crs else {}
    theirs = dict(image.crs_terms)
    for name, ours in mask.crs_terms:
        if name in theirs and not _is_same_term(ours, theirs[name]):
            return {"crs": f"{words} with another {name}: {theirs[name]}, not {ours}"}
    return {}


def _is_same_term(one: float | str, other: float | str) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return one == other
    return math.isclose(one, other, rel_tol=_CRS_TOLERANCE, abs_tol=_CRS_TOLERANCE)


def _affine_differences(
    ours: Affine | None, theirs: Affine | None, spacing_tolerance: float = _SPACING_TOLERANCE
) -> dict[str, str]:
    if not ours or not theirs or ours == theirs:
        return {}
    rank = min(len(ours), len(theirs))  # a flat NRRD has no third axis to compare
    mask, image = (np.array(rows)[:rank, [*range(rank), -1]] for rows in (ours, theirs))
    axes, image_axes = mask[:, :-1], image[:, :-1]
    origin, image_origin = mask[:, -1], image[:, -1]
    spacing, image_spacing = np.linalg.norm(axes, axis=0), np.linalg.norm(image_axes, axis=0)
    differences = {}
    if not np.allclose(spacing, image_spacing, rtol=spacing_tolerance, atol=0):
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
    return "(" + ", ".join(f"{value + 0:.8g}" for value in vector.round(7)) + ")"
