"""Drawn masks that lie near a limit of the verifier.

Each loses a label, or is refused needlessly, if its limit is changed as its name says.
"""

import pytest

from benchmarks.scorecard.damage import Damage
from benchmarks.scorecard.fixing import score_drawn

SMALL, LARGE = (96, 80), (200, 200)
# The kind of mask, its damage, its size and its seed.
CASES = {
    "block reach doubled": ("boxes", Damage("bilinear", 0.7, quality=95), SMALL, 20),
    "block reach halved": ("hairline rim", Damage("bilinear", 0.5, quality=90), SMALL, 21),
    "few tips doubled": ("hairline rim", Damage("box", 0.5), LARGE, 20),
    "few tips halved": ("blobs", Damage("bilinear", 0.7), SMALL, 21),
    "few values doubled": ("boxes", Damage("hamming", 1.5), SMALL, 20),
    "flat block share halved": ("blobs", Damage("bilinear", 2.0, quality=50), LARGE, 21),
    "flat by chance halved": ("colour classes", Damage(quality=90, resaved=True), SMALL, 32),
    "ledge doubled": ("blobs", Damage("bilinear", 1.3), SMALL, 20),
    "ledge halved": ("hairline layers", Damage("bicubic", 0.7), SMALL, 20),
    "level ledge halved": ("hairline layers", Damage("bilinear", 1.3), LARGE, 25),
    "max averaged share doubled": ("rare class", Damage("box", 0.5), SMALL, 32),
    "max averaged share halved": ("grey classes", Damage("box", 0.5), SMALL, 21),
    "max brushed width doubled": ("hairline rim", Damage("hamming", 2.0), LARGE, 20),
    "max brushed width halved": ("grey classes", Damage("hamming", 0.85), LARGE, 20),
    "max chroma error halved": ("colour classes", Damage(quality=95), SMALL, 21),
    "max dust halved": ("colour classes", Damage(quality=95), LARGE, 31),
    "max edge width halved": ("hairline layers", Damage("hamming", 0.5), LARGE, 20),
    "max flat by chance halved": ("colour classes", Damage(quality=95, resaved=True), LARGE, 32),
    "max ledge share doubled": ("hairline layers", Damage("bilinear", 1.3), SMALL, 22),
    "max ledge share halved": ("blobs", Damage("bilinear", 0.85), LARGE, 26),
    "max noisy share halved": ("grey classes", Damage("bilinear", 0.5, quality=50), LARGE, 25),
    "max overshoot halved": ("grey classes", Damage("bicubic", 2.0), SMALL, 20),
    "max ringing halved": ("blobs", Damage(quality=50, resaved=True), LARGE, 25),
    "max tip share doubled": ("hairline layers", Damage("bilinear", 0.7, quality=75), SMALL, 21),
    "max tip share halved": ("colour classes", Damage("bilinear", 2.0, quality=75), LARGE, 21),
    "min colour ringing halved": ("colour classes", Damage(quality=50), SMALL, 26),
    "min halo share doubled": ("grey classes", Damage("bicubic", 2.0), LARGE, 27),
    "min halo share halved": ("grey classes", Damage("lanczos", 0.7), SMALL, 21),
    "min ledges doubled": ("hairline layers", Damage(quality=50), LARGE, 21),
    "min ringing doubled, ringing peak doubled": (
        "points",
        Damage("bilinear", 0.7, quality=50),
        SMALL,
        22,
    ),
    "min ringing halved": ("boxes", Damage("bilinear", 1.3, quality=90), LARGE, 20),
    "min soft share doubled": ("colour classes", Damage("box", 0.85), LARGE, 24),
    "narrow edge doubled": ("blobs", Damage("bilinear", 2.0, quality=50), SMALL, 29),
    "narrow edge halved": ("rare class", Damage("lanczos", 0.5), SMALL, 20),
    "ringing peak halved": ("grey classes", Damage("lanczos", 1.5), SMALL, 20),
    "slope foot doubled": ("hairline rim", Damage("hamming", 1.3), SMALL, 28),
    "slope foot halved": ("hairline layers", Damage("lanczos", 0.5), SMALL, 21),
}


@pytest.mark.parametrize("name", CASES)
def test_a_borderline_mask_is_judged_rightly(name):
    score = score_drawn(*CASES[name])
    assert (score.lost, score.lost_in_blur, score.needless) == ([], [], [])
