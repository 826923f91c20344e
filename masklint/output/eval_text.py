"""`eval` as a table, as JSON and as per-image CSV."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from masklint.evaluation.metrics import SCORE_NAMES
from masklint.evaluation.readings import READINGS
from masklint.evaluation.results import Evaluation, SetEvaluation
from masklint.output.formats import to_csv, to_json
from masklint.output.terminal import bold, first_rows, notes, table, wrap
from masklint.wording import count, some

_BINARY_COLUMNS = {"accuracy": "Acc", "sensitivity": "SE", "specificity": "SP", "precision": "PC"}
_BINARY_COLUMNS |= {"f1": "F1", "iou": "JS", "dice": "DC", "auc": "AUC"}
_CLASS_COLUMNS = {"accuracy": "Pixel accuracy", "iou": "mIoU", "dice": "Mean Dice"}
_LEGEND = (
    "SE is sensitivity (recall), SP specificity, PC precision, JS the Jaccard index (IoU) and "
    "DC the Dice coefficient, which equals F1."
)
_NOTICEABLE = 5e-5  # a smaller change prints as 0.0000


def eval_json(result: Evaluation) -> str:
    sets = [asdict(replace(scored, images=[])) for scored in result.sets]
    for scored in sets:
        del scored["images"]
    unpaired = result.predictions_without_mask
    return to_json({"sets": sets, "predictions_without_mask": unpaired, "notes": result.notes})


def eval_csv(result: Evaluation) -> str:
    rows = (
        (scored.name, image.path, image.prediction, reading, *scores.values())
        for scored in result.sets
        for image in scored.images
        for reading, scores in (*image.before.items(), ("after", image.after))
    )
    return to_csv(("set", "mask", "prediction", "reading", *SCORE_NAMES), rows)


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _columns(scored: SetEvaluation) -> dict[str, str]:
    columns = _CLASS_COLUMNS if scored.per_class else _BINARY_COLUMNS
    return {name: title for name, title in columns.items() if scored.after[name] is not None}


def _equal_readings(scored: SetEvaluation) -> dict[tuple[str, ...], list[str]]:
    """The cells of each distinct row, with the code of the readings that have them."""
    rows: dict[tuple[str, ...], list[str]] = {}
    for reading, scores in scored.before.items():
        change = scored.change[reading]
        moved = f"{change.mean:+.4f} ({change.low:+.4f}, {change.high:+.4f})"
        still = max(abs(change.low), abs(change.high)) < _NOTICEABLE
        cells = (*(number(scores[name]) for name in _columns(scored)), "none" if still else moved)
        code = READINGS[reading].code if reading in READINGS else "stored"
        rows.setdefault(cells, []).append(code)
    return rows


def score_rows(scored: SetEvaluation) -> list[list[str]]:
    """A header, a row for each reading that scores differently, and the row after the fix."""
    columns = _columns(scored)
    rows = [["Mask read as", *columns.values(), "Dice change (95% CI)"]]
    for cells, (code, *others) in _equal_readings(scored).items():
        rows.append([f"{code} (+{len(others)})" if others else code, *cells])
    return [*rows, ["after the fix", *(number(scored.after[name]) for name in columns), ""]]


def legend(result: Evaluation) -> Iterator[str]:
    """What the columns mean, once for all sets."""
    if any(not scored.per_class for scored in result.sets):
        yield f"{_LEGEND} Dice change is for the same reading of the files that `fix` writes."


def basis(scored: SetEvaluation) -> str:
    """What the figures are, and are not."""
    average = (
        "Pooled over all pixels; Dice changes are means over images"
        if scored.pooled
        else "Means over images"
    )
    if scored.scored_against == "fixed-masks":
        return (
            "No predictions were given, so this is what a model that predicts exactly the fixed "
            f"masks would score: it measures the damage to the labels, not a model. {average}."
        )
    return f"{average}. Predictions are read as {scored.prediction_scale}."


def verdict(scored: SetEvaluation) -> str:
    """What the change under the commonest reading amounts to."""
    reading, change = next(iter(scored.change.items()))
    loader = (
        f"For a loader that uses `{READINGS[reading].code}`, fixing"
        if reading in READINGS
        else "Fixing"
    )
    if max(abs(change.low), abs(change.high)) < _NOTICEABLE:
        return f"{loader} does not move Dice."
    direction = "raises" if change.mean > 0 else "lowers"
    doubt = ", which is within chance" if change.low < 0 < change.high else ""
    return f"{loader} {direction} Dice by {abs(change.mean):.4f}{doubt}."


def render_eval(result: Evaluation, verbose: bool) -> Iterator[str]:
    limit = None if verbose else 3
    for index, scored in enumerate(result.sets):
        yield from [""] * bool(index)
        yield f"{bold(scored.name)}  {count(scored.pairs, 'pair')}, {scored.scheme}"
        yield from wrap(basis(scored))
        yield ""
        yield from table(score_rows(scored), left=1)
        yield ""
        yield from _class_rows(scored, None if verbose else 25)
        yield from wrap(verdict(scored))
        yield from (line for remark in remarks(scored) for line in wrap(remark))
        yield from _movers(scored)
        if scored.skipped:
            yield bold(f"Not scored: {count(len(scored.skipped), 'file')}")
            yield from first_rows([(one.path, one.reason) for one in scored.skipped], limit, "  ")
        yield from _unpaired(scored.masks_without_prediction, "mask", "no prediction", limit)
    yield from _unpaired(result.predictions_without_mask, "prediction", "no mask", limit)
    yield from (line for text in legend(result) for line in wrap(text))
    yield from notes(result.notes, None)


def class_rows(scored: SetEvaluation) -> list[list[str]]:
    rows = [["Class", "Images", "IoU before", "IoU after", "Dice before", "Dice after"]]
    for one in scored.per_class:
        if one.images:
            scores = (one.iou_before, one.iou, one.dice_before, one.dice)
            rows.append(
                [f"{one.value} {one.name}".strip(), f"{one.images:,}", *map(number, scores)]
            )
    return rows


def _class_rows(scored: SetEvaluation, limit: int | None) -> Iterator[str]:
    if scored.per_class:
        header, *rows = class_rows(scored)
        yield from table([header, *rows[:limit]], left=1)
        if limit and len(rows) > limit:
            yield f"... and {len(rows) - limit:,} more (--verbose lists all)"
        yield ""


def remarks(scored: SetEvaluation) -> Iterator[str]:
    for code, *others in _equal_readings(scored).values():
        if others:
            yield f"The row of `{code}` is also that of {', '.join(f'`{o}`' for o in others)}."
    if scored.background_in_mean is not None:
        yield f"mIoU and mean Dice count the background ({scored.background_in_mean}) as a class."
    if scored.losing_readings:
        codes = " and ".join(f"`{READINGS[name].code}`" for name in scored.losing_readings)
        advice = " With such a loader, fix with --encoding 0/255." if scored.foreground == 1 else ""
        yield f"{codes} would lose all foreground of the fixed 0/{scored.foreground} files.{advice}"
    empty = (
        f"Empty masks: {scored.empty_masks:,}. One scores 1 against an empty prediction, else 0."
    )
    yield empty + " AUC leaves them out." * (scored.after["auc"] is not None)
    if scored.from_originals:
        yield f"The old scores use the kept originals of {count(scored.from_originals, 'mask')}."


def _movers(scored: SetEvaluation) -> Iterator[str]:
    reading = next(iter(scored.before))
    moved = [one for one in scored.images if abs(one.change[reading]) >= _NOTICEABLE]
    rows = []
    for one in sorted(moved, key=lambda one: -abs(one.change[reading]))[:5]:
        old = one.before[reading]["dice"] or 0
        rows.append((one.path, f"{old:.4f} -> {old + one.change[reading]:.4f}"))
    if rows:
        yield "Dice moves most on:"
        yield from table(rows, "  ")


def _unpaired(paths: list[str], noun: str, lacking: str, limit: int | None) -> Iterator[str]:
    if paths:
        names = some(paths, limit or len(paths))
        yield from wrap(f"Not scored, for {lacking}: {count(len(paths), noun)}: {names}", "  ", "")


def unscored(result: Evaluation) -> Iterator[str]:
    """One line for all that was left out, for output that has no room for it."""
    paths = [
        path
        for scored in result.sets
        for path in (*(one.path for one in scored.skipped), *scored.masks_without_prediction)
    ]
    if paths := paths + result.predictions_without_mask:
        yield f"Not scored: {count(len(paths), 'file')} ({some(paths, 3)}). See `masklint eval`."
