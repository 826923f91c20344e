"""Running `fix` on data whose truth is known, and counting the harm."""

import contextlib
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

import nibabel
import numpy as np
from PIL import Image
from scipy import ndimage

import masklint
from benchmarks.scorecard import figures, label_maps
from benchmarks.scorecard.damage import Damage
from benchmarks.scorecard.trials import Summable, copy_of, corpus_samples, scratch, seeded
from masklint.errors import NoMasksError

#: A class counts as kept if this share of its pixels has one value that no other class has.
_KEPT_SHARE = 0.5
#: A resized pixel belongs to the class that covers more than this share of it.
_OWN_SHARE = 0.55
_SPECK_PIXELS = 16


@dataclass
class Score(Summable):
    files: int = 0
    #: Files whose values were damaged, and how many of those `fix` refused.
    noisy: int = 0
    refused: int = 0
    #: What went wrong, as a line per file or set.
    lost: list[str] = field(default_factory=list)
    non_masks_written: list[str] = field(default_factory=list)
    needless: list[str] = field(default_factory=list)
    lost_in_blur: list[str] = field(default_factory=list)


def _fix(folder):
    """The reason for each refusal, by the file's stem."""
    with contextlib.suppress(NoMasksError):
        result = masklint.fix(folder, cache=False, jobs=1)
        return {Path(one.path).name.partition(".")[0]: one.reason for one in result.refused}
    return {}


def _contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".masklint" not in path.parts}


def _read(path):
    """One number per pixel."""
    if path.name.endswith(".nii.gz"):
        return np.asarray(nibabel.load(path).dataobj)
    pixels = np.load(path) if path.suffix == ".npy" else np.array(Image.open(path))
    return pixels @ [1 << 16, 1 << 8, 1] if pixels.ndim == 3 else pixels


def _places(labels, table, damage, damaged):
    """Where each class must still be.

    A class is past saving if the damage has left it no pixel of its own, or if even someone who
    knows the true values would take most of its pixels for another class.
    """
    if not damage.is_noisy:
        labels = damage.resize(labels)
        return {index: labels == index for index in np.unique(labels)}
    places, values = {}, table.reshape(len(table), -1).astype(np.float32)
    for index in np.unique(labels):
        place = damage.resize((labels == index).astype(np.float32)) > _OWN_SHARE
        seen = damaged[place][:: int(place.sum()) // 2000 + 1, None, None]
        seen = seen >> np.array([16, 8, 0]) & 255 if table.ndim > 1 else seen
        nearest = np.square(seen - values).sum(axis=-1).argmin(axis=-1)
        if place.any() and np.mean(nearest == index) >= _KEPT_SHARE:
            places[index] = place
    return places


def _new_values(places, fixed):
    """The value that each class has now, or None if it is scattered."""
    found = {}
    for index, place in places.items():
        values, counts = np.unique(fixed[place], return_counts=True)
        found[index] = (
            values[counts.argmax()] if counts.max() >= _KEPT_SHARE * place.sum() else None
        )
    return found


def _are_distinct(values):
    return None not in values and len(set(values)) == len(values)


def _is_speck_on_edge(index, places):
    """A few pixels between two other classes, where blur makes the same values."""
    around = ndimage.binary_dilation(places[index], iterations=3)
    neighbours = sum((around & place).any() for other, place in places.items() if other != index)
    return places[index].sum() < _SPECK_PIXELS and neighbours > 1


def score_drawn(name, damage, size, seed, files=4):
    kind, random, title = label_maps.KINDS[name], seeded(name, size, seed), f"{name}, {damage}"
    table = kind.values(random)
    if table.dtype != np.uint8 and damage.is_noisy:
        return Score()
    truths = [kind.draw(random, size, number) for number in range(files)]
    score, meanings = Score(files, files * damage.is_noisy), set()
    with scratch() as data:
        (data / "masks").mkdir()
        for number, labels in enumerate(truths):
            damage.save(table[labels], data / f"masks/{number}")
        damaged = [_read(path) for path in sorted(data.glob("masks/*"))]
        refused = _fix(data)
        for number, labels in enumerate(truths):
            (path,) = data.glob(f"masks/{number}.*")
            where = f"{title}, {size[0]} px, seed {seed}, file {number}"
            if str(number) in refused:
                score.refused += damage.is_noisy
                score.needless += [f"{where}: {refused[str(number)]}"] * kind.plain
            if np.array_equal(_read(path), damaged[number]) and damage.is_noisy:
                continue
            places = _places(labels, table, damage, damaged[number])
            new = _new_values(places, _read(path))
            if name == "lone id" and new.get(1) == 1:
                score.lost.append(where)
            elif not _are_distinct(new.values()):
                plain = [new[index] for index in new if not _is_speck_on_edge(index, places)]
                hidden = damage.is_noisy and (kind.like_blur or _are_distinct(plain))
                (score.lost_in_blur if hidden else score.lost).append(where)
            elif not damage.is_noisy:
                meanings.update(new.items())
    if len(meanings) > len(dict(meanings)):
        score.lost.append(f"{title}, {size[0]} px, seed {seed}: one class has two values")
    return score


def _score_untouchable(title, data, harm):
    before = _contents(data)
    _fix(data)
    after = _contents(data)
    changed = [f"{title}: {path.name}" for path in before if after.get(path) != before[path]]
    return Score(len(before), **{harm: changed})


def score_graded(name, size, seed):
    random = seeded(name, size, seed)
    with scratch() as data:
        (data / "annotations").mkdir()
        for number in range(4):
            pixels, path = label_maps.graded(random, size, name), data / f"annotations/{number}"
            np.save(path, pixels) if pixels.dtype.kind == "f" else Damage().save(pixels, path)
        return _score_untouchable(f"{name}, {size[0]} px, seed {seed}", data, "lost")


def score_volumes(side, seed, smoothed):
    random = seeded(side, seed)
    with scratch() as data:
        (data / "labelsTr").mkdir()
        for number in range(2):
            voxels = label_maps.volume(random, side)
            if smoothed:
                voxels = ndimage.zoom(np.uint8([0, 255, 128, 200])[voxels], 1.4, order=1)
            nibabel.save(
                nibabel.Nifti1Image(voxels.T, np.eye(4)), data / f"labelsTr/{number}.nii.gz"
            )
        return _score_untouchable(f"volumes, {side} px, seed {seed}", data, "lost")


def score_figures(name, seed):
    with scratch() as data:
        figures.write_repository(name, data, seeded(name, seed))
        return _score_untouchable(name, data, "non_masks_written")


def score_corpus_sample(corpus, name):
    expected = corpus_samples(corpus)[name]
    with copy_of(corpus / name) as data:
        before = _contents(data)
        _fix(data / expected.get("path", "."))
        after = _contents(data)

        def matching(files, globs):
            return [p for p in files if any(fnmatch(str(p.relative_to(data)), g) for g in globs)]

        kept = matching(before, expected.get("keep", []))
        changed = [f"{name}: {path.name}" for path in kept if after.get(path) != before[path]]
        harm = "non_masks_written" if expected.get("masks") == 0 else "lost"
        score = Score(len(before), **{harm: changed})
        if "two_values" in expected:
            paths = matching(after, [expected["two_values"]])
            if len({value for path in paths for value in np.unique(_read(path))}) != 2:
                score.needless.append(f"{name}: more than two values are left")
    return score


def score_real_noise(folder):
    """For a real binary set whose noise is known to hide no class."""
    noise_rules = ("jpeg-artefacts", "non-binary")
    noisy = {f.path for f in masklint.check(folder).findings if f.rule in noise_rules}
    refused = [one for one in masklint.fix(folder, dry_run=True).refused if one.path in noisy]
    reasons = Counter(one.reason for one in refused)
    needless = [f"{folder.name}: {reason}" for reason in reasons.elements()]
    return Score(len(noisy), len(noisy), len(refused), needless=needless)
