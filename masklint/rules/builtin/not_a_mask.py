from collections.abc import Iterator, Sequence

from masklint.model.finding import Finding
from masklint.rules import MaskSet, Problem, Rule
from masklint.schemes.graded import is_scan
from masklint.storage.paths import is_within
from masklint.wording import count

_ANY_TASKS_WORDS = {"gt", "target", "targets", "truth", "groundtruth"}


class NotAMask(Rule):
    """A photo, scan or depth map where a mask should be.

    ## What it finds
    Files with many values and no flat regions, where a mask has few values and little else.
    A whole set of smooth maps, such as depth or distances, gets one warning. No other rule judges
    a set that holds no masks, and `fix` leaves it alone.

    ## Why it matters
    Its values are taken for labels. Often the image was saved over the mask, or two folders were
    swapped.

    ## How to fix it
    Restore the real mask. If the wrong folder was taken for masks, pass `--masks` or `--exclude`.
    """

    name = "not-a-mask"
    severity = "error"
    headline = "{files} among the masks look{s} like a photo or scan"
    judges_non_masks = True

    def check_dataset(self, sets: Sequence[MaskSet]) -> Iterator[tuple[MaskSet, Problem]]:
        labels = [masks for masks in sets if masks.scheme.kind != "continuous"]
        for masks in sets:
            if masks not in labels and labels and _is_another_tasks(masks, labels):
                yield masks, _continuous_maps(masks, "they are photos or scans")
            else:
                yield from ((masks, problem) for problem in self.check(masks))

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        continuous = masks.scheme.kind == "continuous"
        if continuous and 2 * sum(is_scan(s.record) for s in masks.samples) <= len(masks.samples):
            yield _continuous_maps(masks, "")
            return
        for sample in masks.samples:
            record = sample.record
            if record.tally.noise and record.is_photo(masks.scheme.may_be_soft):
                noun = "colour" if record.layout == "colour" else "value"
                message = f"{count(record.tally.distinct, noun)}, and few flat regions"
                yield Problem(sample.path, message, {"values": record.tally.distinct})

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        if "range" in findings[0].details:
            return "A loader that takes them for masks would train on measurements."
        return super().summarise(findings, masks)

    def heading(self, findings: Sequence[Finding]) -> str:
        if "range" in findings[0].details:
            return "these files are not masks"
        return super().heading(findings)


def _is_another_tasks(masks: MaskSet, labels: Sequence[MaskSet]) -> bool:
    """Denoising has a `gt` or a `target` too. Here the project's masks lie elsewhere."""
    root, records = masks.layout.root, [sample.record for sample in masks.samples]
    apart = not any(is_within(other.layout.folder, root) for other in labels)
    named = not masks.layout.words.isdisjoint(_ANY_TASKS_WORDS) and not masks.layout.declared
    return apart and named and all(map(is_scan, records))


def _continuous_maps(masks: MaskSet, photos: str) -> Problem:
    tallies = [sample.record.tally for sample in masks.samples]
    low, high = min(tally.low for tally in tallies), max(tally.high for tally in tallies)
    what = photos or f"their values run smoothly from {low:.5g} to {high:.5g}, as depth does"
    message = f"{what}, so they are not masks and were left alone"
    message += "" if photos else ". If they are soft masks, pass --kind soft"
    return Problem(masks.layout.folder, message, {"range": [low, high]}, severity="warning")
