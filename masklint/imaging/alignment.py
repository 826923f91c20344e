"""Whether a mask's outline follows its image's edges, or would in another pose."""

from typing import NamedTuple

from masklint.imaging.mask import Mask
from masklint.imaging.picture import Picture


class Pose(NamedTuple):
    transform: str
    gain: float
    shift: tuple[int, int] = (0, 0)


def better_pose(image: Picture, mask: Mask) -> Pose | None:
    return None
