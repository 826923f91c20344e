"""Running `check` with no options on layouts whose truth is known, and counting its mistakes."""

import os
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

import masklint
from benchmarks.drawing import blobs, photo
from benchmarks.scorecard import figures, layouts
from benchmarks.scorecard.trials import Summable, copy_of, corpus_samples, scratch, seeded
from masklint.api.checking import audit
from masklint.errors import NoMasksError

#: Where the run starts, and what else lies around the dataset.
SETTINGS = ("alone", "repository root", "subfolder", "beside other projects")


@dataclass
class Score(Summable):
    runs: int = 0
    right: int = 0
    #: What went wrong, as a line per run.
    wrong_roles: list[str] = field(default_factory=list)
    wrong_pairs: list[str] = field(default_factory=list)
    silent_skips: list[str] = field(default_factory=list)
    false_errors: list[str] = field(default_factory=list)

    @classmethod
    def of_run(cls, title, **mistakes):
        lines = {kind: [f"{title}: {what}"] for kind, what in mistakes.items() if what}
        return cls(1, not lines, **lines)


def _write_layout(name, folder, random, foreground=255):
    images, masks, others, _ = layouts.LAYOUTS[name]
    for number in layouts.NUMBERS:
        mask = blobs(random, (96, 80), [foreground])
        for pattern in (images, masks, others):
            for path in layouts.spell(pattern, number):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                is_photo = pattern is images or (pattern is others and layouts.is_photo(path))
                (_lit_photo(random, mask) if is_photo else mask).save(folder / path)


def _lit_photo(random, mask):
    """Return a photo with the uneven light of a real one."""
    light = Image.fromarray(random.integers(0, 256, (4, 4, 3), np.uint8)).resize(mask.size)
    return Image.blend(photo(random, mask), light, 0.4)


def _write_setting(name, setting, top, random):
    """Return the dataset's folder, and the path to check."""
    data = top / "project/data" if setting == "repository root" else top / "shoes-seg"
    _write_layout(name, data, random)
    if setting == "repository root":
        for repository in figures.REPOSITORIES:
            figures.write_repository(repository, data.parent, random)
        return data, data.parent
    if setting == "beside other projects":
        for other in ("hats-seg", "p2", "images"):
            _write_layout("parallel", top / other, random, foreground=7)
    first_mask = layouts.spell(layouts.LAYOUTS[name][1], layouts.NUMBERS[0])[0]
    return data, (data / first_mask).parent if setting == "subfolder" else data


def score_layout(name, setting):
    with scratch() as top:
        data, target = _write_setting(name, setting, top, seeded(name, setting))
        truth = {
            (data / mask).as_posix(): [(data / image).as_posix() for image in images]
            for mask, images in layouts.expected_pairs(name)[1].items()
            if (data / mask).is_relative_to(target)
        }
        try:
            result = audit(target, cache=False, jobs=1)
        except NoMasksError:
            return Score.of_run(f"{name}, {setting}", wrong_roles="no masks found")
    scope, unchecked = result.survey.scope, result.survey.unchecked
    pairs = {m: sorted(s.layout.pairs[m]) for s in result.sets for m in scope.masks(s.layout)}
    missed = [mask for mask in truth if mask not in pairs]
    accounted = {path for own in unchecked for path in own.paths}

    def short(paths):
        return [os.path.relpath(path, top) for path in paths][:3]

    return Score.of_run(
        f"{name}, {setting}",
        wrong_roles=short([*missed, *(m for m in pairs if not m.startswith(data.as_posix()))]),
        wrong_pairs=short(mask for mask in truth if pairs.get(mask, truth[mask]) != truth[mask]),
        silent_skips=short(m for m in missed if m not in accounted),
        # Some layouts store their masks as JPEG, which is a true error.
        false_errors={f.rule for f in result.findings if f.severity == "error"}
        - {"jpeg-artefacts"},
    )


def score_corpus_sample(corpus, name):
    expected = corpus_samples(corpus)[name]
    with copy_of(corpus / name) as data:
        try:
            result = masklint.check(data / expected.get("path", "."), cache=False, jobs=1)
        except NoMasksError:
            result = masklint.CheckResult(True, [], [], [])
    sets, errors = result.sets, [f for f in result.findings if f.severity == "error"]
    got = {
        "masks": sum(own.masks for own in sets),
        "paired": sum(own.paired for own in sets),
        "splits": sorted({split for own in sets for split in own.splits}),
        "errors": dict(Counter(finding.rule for finding in errors)),
    }
    if "*" in expected.get("errors", {}):
        got["errors"] = {"*": len({finding.path for finding in errors})}
    wrong = {key: value for key, value in got.items() if expected.get(key, value) != value}
    if not _schemes_fit(sets, expected):
        wrong["schemes"] = [(own.kind, own.values[:6], own.ignore) for own in sets]
    return Score.of_run(
        name,
        wrong_roles={key: wrong[key] for key in ("masks", "schemes") if key in wrong},
        wrong_pairs={key: wrong[key] for key in ("paired", "splits") if key in wrong},
        false_errors=[wrong["errors"]] if "errors" in wrong else [],
    )


def _schemes_fit(sets, expected):
    kinds = {own.kind for own in sets}
    named = expected.get("kind_of", {}).items()
    plain_values = [own.values for own in sets if own.ignore is None]
    return (
        kinds <= set(expected.get("kinds", kinds))
        and all(own.kind == kind for word, kind in named for own in sets if word in own.name)
        and ("values" not in expected or expected["values"] in plain_values)
    )
