"""The line of a loader that most likely causes each finding, in words."""

from masklint.loaders.rules.base import LoaderRule
from masklint.model.finding import Finding
from masklint.rules import Rule

_NEAREST = (
    "This is what a smooth resize leaves. Resize the mask with nearest neighbour, and rotate it "
    "likewise: `interpolation=NEAREST`."
)
_THRESHOLD = (
    "Threshold the mask as soon as it is read, `mask > 127`, or clean the files with "
    "`masklint fix`. Any resize after that has to be nearest neighbour."
)
_ONE_SIZE = (
    "The samples of a batch differ in size. Resize or pad every image and mask to one size, or "
    "give the DataLoader a `collate_fn` that pads them."
)
#: For the ordinary rules, whose own pages speak of files.
_BY_RULE = {
    "blended-ids": _NEAREST,
    "channel-count": 'Read the mask as one channel: `convert("L")`, or `cv2.IMREAD_GRAYSCALE`.',
    "fractional-ids": (
        "Keep ids whole: do not divide the mask (ToTensor does) or jitter it, and resize it with "
        "nearest neighbour. If the fractions are meant, pass --kind soft."
    ),
    "greyed-palette": 'Read the ids as they are stored, with no `convert("L")`.',
    "jpeg-artefacts": _THRESHOLD,
    "mixed-encoding": "Give every mask one encoding as it is read: `mask > 0`.",
    "non-finite": "Do not divide by `mask.max()`, which is 0 for an empty mask: use `mask > 0`.",
    "not-a-mask": "Check the line that builds the mask's path, and keep jitter off it.",
    "single-value": "Check the line that thresholds the mask or maps its values.",
    "size-mismatch": (
        "Resize, crop and pad the mask wherever the image is. Pillow and OpenCV take (width, "
        "height), and torch takes (height, width)."
    ),
    "stray-values": (
        "Resize the mask with nearest neighbour, and keep colour jitter and JPEG away from it."
    ),
    "unknown-class": (
        "Check the line that maps the stored values to ids, and the value that pads the mask."
    ),
}


def advice_for(finding: Finding, rule: Rule) -> str:
    if finding.details.get("cause") == "unequal-sizes":
        return _ONE_SIZE
    if isinstance(rule, LoaderRule):
        return rule.section("How to fix it")
    if rule.name == "stray-values" and finding.details["cause"] == "interpolation":
        return _NEAREST
    return _BY_RULE.get(rule.name) or rule.section("How to fix it")
