"""What a plan means for the user's loader, in words."""

from collections.abc import Iterator, Mapping, Sequence

from masklint.config.settings import Choice, Settings
from masklint.fixing.plan import FixOptions, SetPlan
from masklint.rules import MaskSet
from masklint.wording import some


def loader_advice(
    plans: Sequence[SetPlan],
    busy: Sequence[SetPlan],
    settings: Settings,
    options: FixOptions,
    earlier: Mapping[MaskSet, Choice],
) -> list[str]:
    """Return each line once. `busy` are the plans that change something."""
    lines = [line for plan in plans for line in _kept(plan)]
    for plan in busy if not settings.profile else ():  # a framework is the loader
        chosen = options.encoding or plan.masks.declared.encoding or earlier[plan.masks].encoding
        named = settings.keep_names is not None or earlier[plan.masks].keep_names is not None
        lines += _risks(
            plan, options.dry_run, plan.writes_zero_one and not chosen, plan.renames and not named
        )
    if not settings.profile and any(
        plan.writes_zero_one and not plan.masks.looks_black for plan in busy
    ):
        lines.append("0/1 masks look black in a viewer. They are not empty.")
    return list(dict.fromkeys(lines))


def _kept(plan: SetPlan) -> Iterator[str]:
    if code := plan.values.kept_for:
        top = plan.values.cleaning.foreground
        kept = f"stay 0/{top}" if top else "stay as they are"
        yield f"Masks {kept}, because {code}. --encoding 0/1 overrides that."
    if code := plan.names_kept_for:
        yield f"Masks keep their names, because {code}. --no-keep-names overrides that."


def _risks(plan: SetPlan, dry_run: bool, zero_one: bool, renames: bool) -> Iterator[str]:
    if plan.breaks:
        yield f"Change your loader for 0/1 masks: {plan.breaks}."
    if plan.unread_code and (zero_one or renames):
        yield f"{some(plan.unread_code, 2)} may load the masks, and could not be read."
    if plan.loader and (zero_one or renames):
        needs = ["0/255"] * zero_one + ["the old names"] * renames
        options = ["--encoding 0/255"] * zero_one + ["--keep-names"] * renames
        yield (
            f"masklint found nothing in the loader at {plan.loader} that needs "
            f"{' or '.join(needs)}. If you know better, "
            f"{'' if dry_run else 'undo this and '}pass {' or '.join(options)}."
        )
        return
    if zero_one:
        yield "If your loader divides masks by 255 (ToTensor does), use --encoding 0/255."
    if renames:
        yield "If your loader reuses the image's file name for the mask, use --keep-names."
