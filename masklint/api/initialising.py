"""Writing down what was inferred, as a config file."""

import contextlib
import json
import os
import re
from collections.abc import Collection, Iterable
from typing import Unpack

from masklint.api.options import Options, PathLike, run_with
from masklint.config.choices import ConfigFile
from masklint.config.loading import CONFIG_NAMES, holds_only_choices
from masklint.config.settings import CONFIG_VERSION, SCHEME_KEYS
from masklint.engine.survey import Survey
from masklint.errors import MasklintError
from masklint.fixing.files import read_if_present, write_durably
from masklint.model.layout import Layout
from masklint.rules import MaskSet
from masklint.storage.paths import compile_globs, is_within, join, parent, relative

_MAX_GLOBS = 40


def write_config(
    path: PathLike = ".", force: bool = False, **options: Unpack[Options]
) -> tuple[str, str]:
    """Write down what was inferred. Returns the file and its text."""
    with run_with(path, options, rules=False) as run:
        survey = run.survey()
        sets = _sets_to_write(survey)
        home = run.home(survey)
        target = join(home, CONFIG_NAMES[0])
        earlier = ConfigFile(b"", target)
        with contextlib.suppress(MasklintError):  # --force replaces a broken one
            earlier = ConfigFile(read_if_present(target) or b"", target)
        is_config = os.path.lexists(target) and not holds_only_choices(earlier.get(()))
        existing = target if is_config else run.settings.source
        if existing and parent(existing) == home and not force:
            raise MasklintError(
                f"{survey.show(existing)} already holds a config. Edit it, or pass --force."
            )
        lines = [f"version = {CONFIG_VERSION}"]
        if run.settings.pairs:
            lines.append(f"pairs = {_text(relative(run.settings.pairs, home))}")
        if run.settings.profile:
            lines.append(f"profile = {_text(run.settings.profile)}")
        lines += [
            f"splits.{_text(n)} = {_text(relative(p, home))}"
            for n, p in run.settings.splits.items()
        ]
        globs = [_layout_globs(masks, survey.layouts[0], home) for masks in sets]
        # Declaring a role for one set turns off its discovery for all.
        keys = [key for key in ("masks", "images") if all(own.get(key, True) for own in globs)]
        declares = "masks" in keys and not run.settings.pairs and not any(m.guessed for m in sets)
        keys = keys if declares else []
        names = [_short_name(masks.name) for masks in sets]
        for masks, own, name in zip(sets, globs, names, strict=True):
            lines += [
                "",
                f"[sets.{_text(name if keys and names.count(name) == 1 else masks.name)}]",
            ]
            lines += [f"{key} = {_text(own[key])}" for key in keys if key in own]
            lines += _scheme_lines(masks, home)
        config = ConfigFile("\n".join(lines).encode(errors="replace") + b"\n", target)
        for folder, choice in (earlier.get(("choices",)) or {}).items():
            kept = (key for key in choice if key.replace("-", "_") not in SCHEME_KEYS[:3])
            config.update((("choices", folder, key), choice[key]) for key in kept)
        write_durably(target, config.to_bytes())
        return survey.show(target), config.to_bytes().decode()


def _sets_to_write(survey: Survey) -> list[MaskSet]:
    """A set in the config counts as declared, so one that was only guessed is left out."""
    readable = [masks for masks in survey.sets if masks.samples]
    if not readable:
        path, cause = min(item for masks in survey.sets for item in masks.unreadable.items())
        raise MasklintError(
            f"No mask could be read, so nothing was written. {survey.show(path)}: {cause}."
        )
    return [masks for masks in survey.sets if not masks.guessed] or survey.sets


def _text(value: object) -> str:
    """TOML's strings and arrays are JSON's."""
    return json.dumps(value, ensure_ascii=False)


def _short_name(name: str) -> str:
    parts = [
        re.sub(r"\*|\.\w+$", "", part).strip("_-. ") for part in name.split("/") if "{" not in part
    ]
    return "-".join(filter(None, parts)) or "masks"


def _layout_globs(masks: MaskSet, layout: Layout, home: str) -> dict[str, list[str]]:
    """Globs that give exactly this set again. A list is empty if no short one would do."""
    own = masks.layout
    everything = layout.listing.paths()
    all_masks = {path for found in layout.sets for path in found.pairs}
    images = {*own.images, *own.unlabelled}
    others = {p for g, own in layout.verdicts.items() if own.role != "image" for p in g.paths}
    others |= all_masks
    found = {"masks": _globs(own.pairs, set(everything) - set(own.pairs), own.name, home)}
    if images:
        found["images"] = _globs(images, others, own.images_name, home)
    after_a_fix = [re.sub(r"\.(jpe?g|gif|bmp|tiff?)$", ".png", glob) for glob in found["masks"]]
    found["masks"] = list(dict.fromkeys(found["masks"] + after_a_fix))
    return found


def _globs(wanted: Collection[str], unwanted: Iterable[str], name: str, home: str) -> list[str]:
    folders = sorted({relative(parent(path), home) for path in wanted})
    ending = name.rpartition("/")[2] if "*" in name.rpartition("/")[2] else "*"
    general = [_generalise(folders)] if len({folder.count("/") for folder in folders}) == 1 else []
    nearby = [path for path in unwanted if is_within(path, home)]
    # Without the extension if possible, because `fix` may change it.
    for files in ("", "/" + re.sub(r"\*?\.[\w.]+$", "*", ending), f"/{ending}"):
        for places in (general, folders[: _MAX_GLOBS + 1]):
            globs = [f"{place}{files}".removeprefix("./") for place in places]
            match = compile_globs(join(home, glob) for glob in globs).match
            if (
                0 < len(globs) <= _MAX_GLOBS
                and all(map(match, wanted))
                and not any(map(match, nearby))
            ):
                return globs
    return []


def _generalise(folders: list[str]) -> str:
    parts = []
    for names in map(set, zip(*(folder.split("/") for folder in folders), strict=True)):
        ending = os.path.commonprefix([name[::-1] for name in names])[::-1]
        parts.append(names.pop() if len(names) == 1 else "*" + re.sub(r"^[^\W_]*", "", ending))
    return "/".join(parts)


def _scheme_lines(masks: MaskSet, home: str) -> list[str]:
    if not masks.samples:
        return []
    scheme = masks.scheme
    if scheme.kind == "continuous":
        return []
    lines = [f"kind = {_text(scheme.kind)}"]
    if scheme.kind == "binary" and scheme.foreground in (1, 255):
        lines.append(f'encoding = "0/{scheme.foreground}"')
    elif (
        scheme.kind in ("classes", "colours")
        and scheme.values
        and isinstance(sum(scheme.values), int)
    ):
        order = sorted(scheme.values, key=lambda value: scheme.table_ids.get(value, value))
        codes = [scheme.code(value) for value in order]
        if scheme.table and not scheme.table_misfit:
            lines.append(f"classes = {_text(relative(scheme.table, home))}")
        elif any(scheme.names.values()):
            pairs = (
                f"{_text(str(code))} = {_text(scheme.names.get(value, ''))}"
                for code, value in zip(codes, order, strict=True)
            )
            lines.append(f"classes = {{ {', '.join(pairs)} }}")
        else:
            lines.append(f"classes = {_text(codes)}")
    if scheme.ignore is not None:
        lines.append(f"ignore-value = {int(scheme.ignore)}")
    return lines
