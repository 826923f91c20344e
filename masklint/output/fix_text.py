"""`fix` and `undo` for people, and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

from masklint.evaluation.readings import READINGS
from masklint.fixing.results import Fixed, FixResult, Refused, UndoResult
from masklint.output.formats import finding_json, to_json
from masklint.output.terminal import bold, first_rows, notes, table, wrap
from masklint.storage.git import top_above
from masklint.storage.paths import absolute
from masklint.wording import count, percent, printable, some

_LARGE_LOSS = 0.5


def fix_json(result: FixResult) -> str:
    return to_json(
        {
            "fixed": [
                vars(fixed) | {"area_lost": round(fixed.area_lost, 4)} for fixed in result.fixed
            ],
            "refused": list(map(vars, result.refused)),
            "remaining": list(map(finding_json, result.remaining)),
            "sets": list(map(asdict, result.sets)),
            "lists": result.lists,
            "declarations": result.declarations,
            "notes": result.notes,
            "advice": result.advice,
            "dry_run": result.dry_run,
        }
    )


def render_fix(
    result: FixResult, command: Callable[[str], str], verbose: bool, brief: bool
) -> Iterator[str]:
    """`brief` is for the hook."""
    limit = None if verbose else 3
    verb = "would fix" if result.dry_run else "fixed"
    for found in result.sets:
        if found.fixed or not brief:
            target = f" as 0/{found.foreground}" if found.foreground else ""
            outcome = f"{verb} {found.fixed:,}{target}" if found.fixed else "nothing to change"
            yield f"{bold(found.name)}  {count(found.masks, 'mask')}, {found.scheme}: {outcome}"
            if found.proved_exact:
                yield (
                    f"  {found.proved_exact:,} of {found.jpegs:,} proved exact: "
                    "compressing the fixed mask again gives the stored JPEG."
                )
            yield from table([(old, "->", str(new), name) for old, new, name in found.table], "  ")
    rows = [
        (
            fixed.path
            + (f" -> {fixed.new_path.rpartition('/')[2]}" * (fixed.new_path != fixed.path)),
            _what_changed(fixed),
        )
        for fixed in sorted(result.fixed, key=lambda fixed: -fixed.pixels_changed)
    ]
    yield from first_rows(rows, limit, "  ")
    shrunk = sorted(
        (f for f in result.fixed if f.area_lost > _LARGE_LOSS), key=lambda f: -f.area_lost
    )
    if shrunk:
        yield f"Most of the nonzero area of {count(len(shrunk), 'mask')} is below the threshold:"
        yield from first_rows(
            [(f.path, f"loses {percent(f.area_lost)}") for f in shrunk], limit, "  "
        )
    if result.lists:
        yield from wrap(
            f"{'Would update' if result.dry_run else 'Updated'} the names in {some(result.lists)}."
        )
    if result.declarations:
        files = some(result.declarations)
        yield from wrap(
            f"{'Would write' if result.dry_run else 'Wrote'} {files}, to commit with the masks."
        )
    yield from _refusals(result.refused, limit)
    yield from notes(result.notes, None)
    if result.fixed and not brief:
        yield ""
        yield from _aftermath(result, command)
    for line in result.advice if not brief else ():
        yield from wrap(line, "  ")
    if result.remaining:
        rules = some(
            [f"{n:,} {rule}" for rule, n in Counter(f.rule for f in result.remaining).most_common()]
        )
        state = "would remain" if result.dry_run else "left"
        left = bold(f"{count(len(result.remaining), 'error')} {state}")
        yield f"{left} ({printable(rules)}). See: {printable(command('check'))}"
    if brief and result.fixed:
        yield "Look at the changes, `git add` them, and commit again."
    elif result.fixed:
        yield from _damage(result)


def _what_changed(fixed: Fixed) -> str:
    verb = (
        "changed"
        if fixed.cause == "none"
        else "rounded"
        if fixed.cause == "rounding"
        else "cleaned"
    )
    pixels = [f"{count(fixed.pixels_changed, 'pixel')} {verb}"] if fixed.pixels_changed else []
    return ", ".join([*pixels, *fixed.changes]) or "saved again, with the same labels"


def _refusals(refused: Sequence[Refused], limit: int | None) -> Iterator[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for one in refused:
        by_reason[one.reason].append(one.path)
    if refused:
        yield bold(f"Left {len(refused):,} unchanged:")
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    for reason, paths in groups[: limit and 2 * limit]:
        end = "" if "run: masklint" in reason else "."
        yield printable(f"  {some(paths, len(paths) if limit is None else 2)}: {reason}{end}")
    if limit and len(groups) > 2 * limit:
        rest = sum(len(paths) for _, paths in groups[2 * limit :])
        yield f"  ... and {rest:,} more (--verbose lists all)"


def _aftermath(result: FixResult, command: Callable[[str], str]) -> Iterator[str]:
    if result.dry_run:
        yield f"Nothing was written. Apply with: {printable(command('fix'))}"
    elif result.output:
        yield printable(f"Wrote the fixed copy to {result.output}. The source is untouched.")
    for folder, size in result.originals.items():
        amount = f"{size / 1e6:.1f} MB" if size > 1e5 else f"{size / 1e3:.0f} kB"
        yield printable(f"Originals ({amount}) are in {folder}; delete that folder to drop them.")
    if result.originals:
        yield f"Take it back with: {printable(command('undo'))}"
    renames = any(fixed.path != fixed.new_path for fixed in result.fixed)
    if renames and result.originals and top_above(absolute(result.fixed[0].new_path)):
        yield "Stage the new names with `git add`: `git commit -a` would only delete the old ones."


def _damage(result: FixResult) -> Iterator[str]:
    scored = [found for found in result.sets if found.dice_before]
    worst = min(scored, key=lambda found: min(found.dice_before.values()), default=None)
    if worst and min(worst.dice_before.values()) < 1:
        scores = ", ".join(
            f"{dice:.4f} with `{READINGS[name].code}`" for name, dice in worst.dice_before.items()
        )
        yield f"A model that predicts exactly the fixed masks would have scored Dice {scores}."
    if worst:
        yield "Scores stuck at zero? Test the metric code: masklint probe-metric FILE.py"


def render_undo(result: UndoResult, verbose: bool) -> Iterator[str]:
    yield f"Restored {count(len(result.restored), 'file')}{':' if result.restored else '.'}"
    folders = Counter(path.rpartition("/")[0] for path in result.restored)
    few = [path for path in result.restored if verbose or folders[path.rpartition("/")[0]] <= 3]
    many = [
        (f"{at or '.'}/", count(n, "file")) for at, n in folders.items() if n > 3 and not verbose
    ]
    yield from first_rows([*many, *((path, "") for path in few)], None if verbose else 10, "  ")
    yield from _refusals(result.refused, None if verbose else 3)
    yield from notes(result.notes, None)
    if result.earlier_runs:
        yield f"{count(result.earlier_runs, 'earlier run')} can still be undone."
