from collections.abc import Iterator

from masklint.measure.picture import Picture
from masklint.rules import MaskSet, Problem, Rule
from masklint.rules.misreadings import reader_of


class DamagedPng(Rule):
    """A PNG that Pillow reads and OpenCV rejects.

    ## What it finds
    A wrong checksum on the pixel data, a missing end, or an unknown chunk that is marked as
    critical. It is only a warning if `--profile` names a framework that reads the mask with Pillow.
    Images are looked at only under `--deep`.

    ## Why it matters
    `cv2.imread` returns None, so the loader crashes or drops the sample.

    ## How to fix it
    Run `masklint fix`, which writes the same labels to a sound file. Open an image with Pillow
    and save it again.
    """

    name = "damaged-png"
    severity = "error"
    headline = "{files} cannot be read by OpenCV"
    superseded_by = ("not-a-mask",)
    remedy = "clean"

    def measure_image(self, image: Picture) -> str | None:
        return image.header.damage or None

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for path, image in masks.images.items():
            if damage := (image.measures or {}).get(self.name):
                yield Problem(path, damage)
        for sample in masks.samples:
            if (header := sample.record.header).damage:
                copes = masks.profile and reader_of(header, masks.profile) == "pillow"
                yield Problem(sample.path, header.damage, severity="warning" if copes else None)
