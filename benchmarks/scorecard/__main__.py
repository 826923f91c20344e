"""Prints one part of the scorecard as a Markdown table. Exits with 1 if anything went wrong."""

import argparse
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.scorecard import discovery, fixing, label_maps
from benchmarks.scorecard.damage import Damage, every_damage
from benchmarks.scorecard.figures import REPOSITORIES
from benchmarks.scorecard.layouts import LAYOUTS
from benchmarks.scorecard.trials import corpus_samples, seeded

SIZES = ((32, 32), (96, 80), (256, 256), (640, 480))
HUGE = (4000, 3000)


def drawn_trials(seeds, sizes):
    """(row, trial) pairs."""
    for seed in seeds:
        for size in sizes:
            for name in label_maps.KINDS:
                for damage in every_damage(seeded(name, size, seed)):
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


def _score(trials, empty):
    """The sum for each row, and for all."""
    rows = defaultdict(empty)
    with ProcessPoolExecutor() as pool:
        for (row, _), score in zip(trials, pool.map(_run, [t for _, t in trials]), strict=True):
            rows[row] += score
    return {**rows, "all": sum(rows.values(), empty())}


def _print_table(columns, rows):
    """`columns` are titles by field. A list is shown as its length."""
    print("| Data | " + " | ".join(columns.values()) + " |\n|---" + "|---:" * len(columns) + "|")
    for row, score in rows.items():
        cells = (getattr(score, name) for name in columns)
        print(f"| {row} |", *(f"{len(c) if isinstance(c, list) else c:,} |" for c in cells))


def score_fixing(options):
    trials = [*drawn_trials(options.seeds, SIZES), *huge_trials(options.seeds[0])]
    for name in corpus_samples(options.corpus) if options.corpus else ():
        trials.append(("corpus", partial(fixing.score_corpus_sample, options.corpus, name)))
    trials += [(path.name, partial(fixing.score_real_noise, path)) for path in options.noisy]
    rows = _score(trials, fixing.Score)
    columns = {"files": "Files", "lost": "Labels lost", "lost_in_blur": "Lost in blur"}
    columns |= {"non_masks_written": "Non-masks written", "noisy": "Noisy", "refused": "Refused"}
    _print_table(columns | {"needless": "Needlessly"}, rows)
    harm = rows["all"].lost + rows["all"].non_masks_written
    print(*(f"harmed: {line}" for line in harm), sep="\n")
    print(*(f"refused: {line}" for line in rows["all"].needless * options.verbose), sep="\n")
    return not harm


def score_discovery(options):
    trials = [
        (f"drawn layouts, {setting}", partial(discovery.score_layout, name, setting))
        for setting in discovery.SETTINGS
        for name in LAYOUTS
    ]
    for name in corpus_samples(options.corpus) if options.corpus else ():
        trials.append(("corpus", partial(discovery.score_corpus_sample, options.corpus, name)))
    rows = _score(trials, discovery.Score)
    mistakes = ("wrong_roles", "wrong_pairs", "silent_skips", "false_errors")
    columns = {name: name.replace("_", " ").capitalize() for name in ("runs", "right", *mistakes)}
    _print_table(columns, rows)
    for name in mistakes:
        print(*(f"{columns[name]}: {line}" for line in getattr(rows["all"], name)), sep="\n")
    return rows["all"].right == rows["all"].runs


def _absolute(path):
    """Each trial runs in a folder of its own."""
    return Path(path).resolve()


def main():
    parts = {"fixing": score_fixing, "discovery": score_discovery}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--corpus", type=_absolute, help="real samples, with an expected.json")
    parser.add_argument(
        "--noisy", type=_absolute, nargs="*", default=[], help="real noisy binary sets"
    )
    parser.add_argument("--verbose", action="store_true", help="list the needless refusals too")
    options = parser.parse_args()
    return int(not parts[options.part](options))


if __name__ == "__main__":
    sys.exit(main())
