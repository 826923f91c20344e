"""A quick part of the scorecard, and its real data where that is at hand."""

import os
from pathlib import Path

import pytest

from benchmarks.scorecard import discovery, fixing, label_maps
from benchmarks.scorecard.damage import Damage, every_damage
from benchmarks.scorecard.figures import REPOSITORIES
from benchmarks.scorecard.trials import corpus_samples, seeded

CORPUS = Path(os.environ.get("MASKLINT_CORPUS") or "not-set")
SIZE = (128, 112)


@pytest.mark.parametrize("name", label_maps.KINDS)
def test_no_drawn_label_is_lost(name):
    damages = every_damage(seeded(name))
    score = sum((fixing.score_drawn(name, damage, SIZE, 0) for damage in damages), fixing.Score())
    assert (score.lost, score.files > 0) == ([], True)


@pytest.mark.parametrize("damage", [Damage(quality=75), Damage("bicubic", 1.5)], ids=str)
def test_plain_masks_are_not_refused(damage):
    score = fixing.score_drawn("blobs", damage, SIZE, 0)
    assert (score.noisy, score.needless) == (4, [])


def test_the_scorecard_sees_harm(monkeypatch):
    fix = fixing.masklint.fix
    monkeypatch.setattr(
        fixing.masklint, "fix", lambda *a, **k: fix(*a, **k, kind="binary"), raising=False
    )
    assert len(fixing.score_drawn("thin class", Damage(), SIZE, 0).lost) == 4


@pytest.mark.parametrize("name", label_maps.GRADED)
def test_graded_maps_are_left_alone(name):
    assert fixing.score_graded(name, SIZE, 0).lost == []


@pytest.mark.parametrize("smoothed", [False, True])
def test_landmarks_in_volumes_are_left_alone(smoothed):
    assert fixing.score_volumes(64, 0, smoothed).lost == []


@pytest.mark.parametrize("name", REPOSITORIES)
def test_no_figure_is_written(name):
    assert fixing.score_figures(name, 0).non_masks_written == []


@pytest.mark.parametrize("name", corpus_samples(CORPUS) if CORPUS.is_dir() else [])
def test_a_real_sample_is_unharmed(name):
    score = fixing.score_corpus_sample(CORPUS, name)
    assert (score.lost, score.non_masks_written, score.needless) == ([], [], [])


@pytest.mark.parametrize("name", ["tg3k", "kvasir", "magnetic-tile"])
def test_real_noise_is_seldom_refused(datasets, name):
    score = fixing.score_real_noise(datasets / name)
    assert score.refused <= 0.02 * score.noisy > 0


@pytest.mark.parametrize("name", corpus_samples(CORPUS) if CORPUS.is_dir() else [])
def test_check_is_right_on_the_corpus(name):
    assert discovery.score_corpus_sample(CORPUS, name) == discovery.Score(runs=1, right=1)
