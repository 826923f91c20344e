"""Prints the scorecard as a Markdown table. Exits with 1 if a label or a picture was harmed."""

import argparse
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.scorecard import fixing, label_maps
from benchmarks.scorecard.damage import Damage, every_damage
from benchmarks.scorecard.figures import REPOSITORIES

SIZES = ((32, 32), (96, 80), (256, 256), (640, 480))
HUGE = (4000, 3000)


def drawn_trials(seeds, sizes):
    """(row, trial) pairs."""
    for seed in seeds:
        for size in sizes:
            for name in label_maps.KINDS:
                for damage in every_damage(fixing.seeded(name, size, seed)):
                    yield name, partial(fixing.score_drawn, name, damage, size, seed)
            for name in label_maps.GRADED:
                yield "graded maps", partial(fixing.score_graded, name, size, seed)
            for smoothed in (False, True):
                yield "volumes", partial(fixing.score_volumes, size[0], seed, smoothed)
        for name in REPOSITORIES:
            yield "logos and figures", partial(fixing.score_figures, name, seed)


def huge_trials(seed):
    for name in ("blobs", "thin class", "points", "rare class"):
        for damage in (Damage(), Damage(quality=85), Damage("bilinear", 0.85)):
            yield "12 megapixels", partial(fixing.score_drawn, name, damage, HUGE, seed, files=2)


def _run(trial):
    return trial()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--corpus", type=Path, help="real samples, with an expected.json")
    parser.add_argument("--noisy", type=Path, nargs="*", default=[], help="real noisy binary sets")
    parser.add_argument("--only", default="", help="rows whose name holds this text")
    parser.add_argument("--verbose", action="store_true", help="list the needless refusals too")
    options = parser.parse_args()

    trials = [*drawn_trials(options.seeds, SIZES)]
    trials += huge_trials(options.seeds[0]) if options.seeds else []
    for name in fixing.corpus_samples(options.corpus) if options.corpus else ():
        trials.append(("corpus", partial(fixing.score_corpus_sample, options.corpus, name)))
    trials += [(path.name, partial(fixing.score_real_noise, path)) for path in options.noisy]
    trials = [(row, trial) for row, trial in trials if options.only in row]
    rows = defaultdict(fixing.Score)
    with ProcessPoolExecutor() as pool:
        for (row, _), score in zip(trials, pool.map(_run, [t for _, t in trials]), strict=True):
            rows[row] += score
    total = rows["all"] = sum(rows.values(), fixing.Score())

    harms = "Labels lost | Lost in blur | Non-masks written"
    print(f"| Data | Files | {harms} | Noisy | Refused | Needlessly |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    for row, score in rows.items():
        harm = len(score.lost), len(score.lost_in_blur), len(score.non_masks_written)
        cells = score.files, *harm, score.noisy, score.refused, len(score.needless)
        print(f"| {row} | " + " | ".join(f"{cell:,}" for cell in cells) + " |")
    for line in total.lost + total.non_masks_written:
        print("harmed:", line)
    for line in total.needless if options.verbose else ():
        print("refused:", line)
    return int(bool(total.lost or total.non_masks_written))


if __name__ == "__main__":
    sys.exit(main())
