from collections.abc import Iterator

from masklint.imaging.alignment import better_pose
from masklint.rules import Mask, MaskSet, Picture, Problem, Rule


class MisalignedMask(Rule):
    """A mask that fits its image far better flipped, turned or shifted.

    ## What it finds
    With `--deep`: a mask whose outline follows the image's edges much better in another pose.
    No model is used. `details.transform` names what would bring the mask back.

    ## Why it matters
    The label marks the wrong pixels, and nothing crashes.

    ## How to fix it
    Look at the overlay in `masklint report`. If it is off, apply the named transform, and find
    the export step that mixed up the axes.
    """

    name = "misaligned-mask"
    headline = "{masks} fit{s} the image better in another pose"
    superseded_by = ("not-a-mask", "exif-orientation", "size-mismatch")
    deep = True

    def measure_pair(self, image: Picture, mask: Mask) -> dict[str, object] | None:
        pose = better_pose(image, mask)
        return pose and pose._asdict()

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for sample in masks.samples:
            if pose := (sample.pair_measures or {}).get(self.name):
                how = pose["transform"].replace("-", " ")
                if pose["transform"] == "shift":
                    rows, columns = pose["shift"]
                    moves = [f"{abs(rows)} px {'down' if rows > 0 else 'up'}"] * bool(rows)
                    moves += [f"{abs(columns)} px {'right' if columns > 0 else 'left'}"] * bool(
                        columns
                    )
                    how = f"shift of about {' and '.join(moves)}"
                message = f"it fits {pose['gain']:.1f} times better after a {how}"
                yield Problem(sample.path, message, pose, pose["gain"])
