from collections.abc import Iterator

from masklint.loaders.rules.base import VALUE_RULES, LoaderRule, is_systematic
from masklint.loaders.softness import Ramp, has_matte_edges, measure_ramp
from masklint.rules import Mask, MaskSet, Problem
from masklint.wording import count


class SmoothResize(LoaderRule):
    """Masks that were resized or rotated with bilinear or bicubic interpolation.

    ## Why it matters
    Edges become fractions, on which `mask == mask.max()`, `.long()` and `mask > 0` all disagree.

    ## How to fix it
    Resize the mask with nearest neighbour, and rotate it likewise: `interpolation=NEAREST` in
    torchvision, `Image.NEAREST` in Pillow, `cv2.INTER_NEAREST` in OpenCV. If the masks are soft on
    purpose, pass --kind soft.
    """

    name = "smooth-resize"
    headline = "{masks} {have} been through a smooth resize"
    explains = VALUE_RULES

    def measure(self, mask: Mask) -> Ramp | None:
        return measure_ramp(mask)

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        ramps = self.ramps(masks)
        blurred = {path: ramp for path, ramp in ramps.items() if ramp.is_blurred}
        if masks.scheme.kind == "soft" or not is_systematic(len(blurred), len(ramps)):
            return
        if has_matte_edges(blurred.values()) and not masks.scheme.kind_declared:
            return
        for path, (pixels, width, _) in blurred.items():
            message = f"a smooth resize left fractional labels in {count(pixels, 'edge pixel')}"
            details = {"cause": "interpolation", "pixels": pixels, "width": round(width, 2)}
            yield Problem(path, message, details, pixels)

    @classmethod
    def ramps(cls, masks: MaskSet) -> dict[str, Ramp]:
        return {s.path: ramp for s in masks.samples if (ramp := s.record.measures.get(cls.name))}
