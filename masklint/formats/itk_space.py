"""Where a volume lies in space as ITK reads it, and so nnU-Net and 3D Slicer. All is in RAS."""

from typing import Any

import numpy as np

from masklint.formats.raster import Affine, Array

#: ITK's own space. It takes a file that names none to be in it.
_FROM_LPS = (-1, -1, 1)
#: What turns each axis of a NRRD's space into RAS.
_SIGNS = {"right-anterior-superior": (1, 1, 1), "ras": (1, 1, 1)}
_SIGNS |= {"left-anterior-superior": (-1, 1, 1), "las": (-1, 1, 1)}
_SCANNER_CODE = 1
#: By the low bits of a NIfTI's `xyzt_units`: metres and micrometres.
_MILLIMETRES, _SPACE_UNIT_BITS = {1: 1000, 3: 0.001}, 0b111
#: ITK's limit on how far from square an sform's axes may be.
_MAX_SHEAR = 1e-4


def as_affine(matrix: Array) -> Affine:
    return tuple(tuple(row) for row in matrix.tolist())


def of_nifti(header: Any, stored_spacing: Array) -> Affine:
    """The forms give only direction and origin. Spacing is `pixdim`, with the sign as stored."""
    form = _chosen_form(header)
    spacing = np.where(np.isfinite(stored_spacing) & (stored_spacing != 0), stored_spacing, 1)
    matrix = np.column_stack([_directions(form) * spacing, form[:3, 3]])
    return as_affine(matrix * _MILLIMETRES.get(int(header["xyzt_units"]) & _SPACE_UNIT_BITS, 1))


def _chosen_form(header: Any) -> Array:
    """nibabel takes any sform. ITK prefers a qform, unless the sform is the scanner's own."""
    sform, sform_code = header.get_sform(coded=True)
    has_qform = header["qform_code"] > 0
    if sform_code and (not has_qform or (sform_code == _SCANNER_CODE and _is_square(sform))):
        return sform
    if not has_qform:
        return np.diag([*_FROM_LPS, 1.0])
    try:
        return header.get_qform()
    except ValueError:  # nibabel rejects a quaternion that is too long, and ITK shortens it
        repaired, parts = header.copy(), ("quatern_b", "quatern_c", "quatern_d")
        length = np.linalg.norm([header[part] for part in parts])
        for part in parts:
            repaired[part] = header[part] / length
        return repaired.get_qform()


def _directions(form: Array) -> Array:
    lengths = np.linalg.norm(form[:3, :3], axis=0)
    return form[:3, :3] / np.where(lengths > 0, lengths, 1)


def _is_square(form: Array) -> bool:
    directions = _directions(form)
    return bool(np.abs(directions @ directions.T - np.eye(3)).max() <= _MAX_SHEAR)


def of_nrrd(fields: dict[str, Any], spatial: list[int]) -> Affine | None:
    """Return None if the file has fewer axes than its space, which ITK rejects."""
    if "space directions" in fields:
        axes = np.array([fields["space directions"][axis] for axis in spatial], float).T
        origin = fields.get("space origin", np.zeros(len(axes)))
    else:
        axes, origin = _without_a_space(fields, spatial)
    if axes.shape not in ((2, 2), (3, 3)):
        return None
    signs = np.array(_SIGNS.get(fields.get("space", "").lower(), _FROM_LPS))
    return as_affine(np.column_stack([axes, origin]) * signs[: len(axes), None])


def _without_a_space(fields: dict[str, Any], spatial: list[int]) -> tuple[Array, Array]:
    unset = np.full(len(fields["sizes"]), np.nan)
    spacing = np.nan_to_num(np.asarray(fields.get("spacings", unset))[spatial], nan=1)
    edges = np.asarray(fields.get("axis mins", unset))[spatial]
    centres = fields.get("centerings") or fields.get("centers") or ["cell"] * len(unset)
    in_cells = np.array([centres[axis] != "node" for axis in spatial])
    return np.diag(spacing), np.nan_to_num(edges + in_cells * spacing / 2)
