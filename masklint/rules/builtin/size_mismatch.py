import math
from collections.abc import Iterator, Sequence

from masklint.formats.raster import Header
from masklint.model.finding import Finding
from masklint.rules import MaskSet, Problem, Resize, Rule
from masklint.wording import size

# A crop or a padding loses a few pixels. Of a tiny picture, as many are a change of scale.
_FEW_PIXELS, _FEW_SHARE = 4, 0.1
_ROUNDING_PIXELS = 1  # resizing rounds each side by itself
# This many masks at one scale are one decision, if they are most of their set.
_MIN_MASKS_AT_ONE_SCALE = 10
_SCALE_TOLERANCE = 0.03  # relative: it allows for odd sizes, and for a scale typed as 0.33


class SizeMismatch(Rule):
    """A mask and its image differ in size.

    ## What it finds
    Any difference, in 2-D or 3-D. `details.cause` is `swapped` (width and height), `scaled`
    (same aspect ratio), `off-by-few`, `frames` (a stack against another depth) or `different`.
    A scale that the whole set shares gives one finding.

    ## Why it matters
    A loader either crashes, or resizes both and trains on labels that are in the wrong place.

    ## How to fix it
    Export the mask at its image's size. For a scaled mask, `masklint fix --unsafe-fixes` resizes
    it with nearest neighbour. If a scale is meant, set `scale` to a mask's width over its image's.
    """

    name = "size-mismatch"
    severity = "error"
    headline = "{masks} differ{s} in size from the image"
    superseded_by = ("exif-orientation", "extra-axis")
    remedy = Resize
    defaults = {"scale": 1.0}

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for sample in masks.samples:
            header = sample.record.header
            for path in sample.images:
                image = masks.images.get(path)
                if (
                    image
                    and image.header.shape != header.shape
                    and not _may_fit(header, image.header)
                ):
                    shape = image.header.shape
                    cause, words = _explain(header.shape, shape)
                    if cause == "scaled" and _is_at(header.shape, shape, self.options["scale"]):
                        continue
                    message = f"mask is {size(header.shape)}, image is {size(shape)}{words}"
                    details = {"cause": cause, "mask": list(header.shape), "image": list(shape)}
                    edit = Resize(shape if cause == "scaled" else None)
                    yield Problem(sample.path, message, details, related=(path,), edit=edit)
                    break

    def merge(self, findings: Sequence[Finding], masks: MaskSet) -> Problem | None:
        first = findings[0]
        scale = first.details["mask"][-1] / first.details["image"][-1]
        alike = all(
            f.details["cause"] == "scaled" and _is_at(f.details["mask"], f.details["image"], scale)
            for f in findings
        )
        if not alike or len(findings) < max(_MIN_MASKS_AT_ONE_SCALE, len(masks.samples) / 2):
            return None
        message = (
            f"all are scaled by {scale:.3g}, as {masks.show(first.path)} is: "
            f"{size(first.details['mask'])} for an image of {size(first.details['image'])}. "
            f"If that is meant, set `scale = {scale:.3g}` under [rules.{self.name}]"
        )
        paths = [masks.show(finding.path) for finding in findings]
        details = {**first.details, "scale": scale, "merged": len(findings), "paths": paths}
        return Problem(masks.layout.folder, message, details)


def _is_at(mask: Sequence[int], image: Sequence[int], scale: float) -> bool:
    return scale != 1 and math.isclose(mask[-1] / image[-1], scale, rel_tol=_SCALE_TOLERANCE)


def _readings(header: Header) -> set[tuple[int, ...]]:
    """An array does not say which of its axes are channels, nor a plain TIFF what its pages are."""
    shape = header.shape
    if header.traits.has_unnamed_axes:
        whole = (*shape, header.channels) if header.channels > 1 else shape
        return {shape, whole, shape[:-1], shape[1:]}
    return {shape}


def _may_fit(mask: Header, image: Header) -> bool:
    bands = image.traits.has_unnamed_pages and mask.shape in (image.shape[1:], image.shape[:-1])
    return bands or any(len(shape) > 1 for shape in _readings(mask) & _readings(image))


def _explain(mask: tuple[int, ...], image: tuple[int, ...]) -> tuple[str, str]:
    if len(mask) != len(image) or mask[-2:] == image[-2:]:
        return "frames", ": the number of frames differs"
    if sorted(mask) == sorted(image):
        return "swapped", ": width and height are swapped"
    off = max(abs(one - other) for one, other in zip(mask, image, strict=True))
    if off <= _FEW_PIXELS and off < _FEW_SHARE * min(image):
        return "off-by-few", f": off by {off} pixel{'s' * (off > 1)}"
    small, large = sorted((mask, image))
    factor = small[-1] / large[-1]
    if all(
        abs(one - other * factor) <= _ROUNDING_PIXELS
        for one, other in zip(small, large, strict=True)
    ):
        return "scaled", f": scaled by {mask[-1] / image[-1]:.3g}"
    return "different", ""
