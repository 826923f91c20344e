from collections.abc import Iterator, Sequence

from masklint.model.finding import Finding
from masklint.model.scheme import foreground_pixels, stray_pixels
from masklint.rules import MaskSet, Problem, Rule
from masklint.wording import count, percent


class JpegArtefacts(Rule):
    """A mask stored with lossy compression, or JPEG noise inside a lossless file.

    ## What it finds
    JPEG, lossy WebP and JPEG-compressed TIFF, told by content and not by extension. Also masks
    that were JPEGs once: their faint noise fills the 8x8 blocks that hold an edge.

    ## Why it matters
    Compression scatters values that are no class around every edge. `mask > 0` then sees too
    much foreground, and `mask == mask.max()` too little.

    ## How to fix it
    Run `masklint fix`. Masks of small ids (0/1, or 0, 1, 2) do not survive JPEG: export those
    again as PNG.
    """

    name = "jpeg-artefacts"
    severity = "error"
    superseded_by = ("not-a-mask",)
    remedy = "clean"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for sample in masks.samples:
            record = sample.record
            tally = record.tally
            if not record.is_compressed:
                continue
            noisy = stray_pixels(record, masks.scheme)
            if not record.header.lossy and not noisy:
                continue
            message = f"{count(tally.distinct, 'value')}, {count(noisy, 'noisy pixel')}"
            if not record.header.lossy:
                message += f", JPEG noise inside a {record.header.format}"
            elif not noisy:
                message = f"lossy {record.header.format}, {count(tally.distinct, 'value')}"
            details = {
                "values": tally.distinct,
                "noisy_pixels": noisy,
                "lossy": record.header.lossy,
                "format": record.header.format,
            }
            yield Problem(sample.path, message, details, noisy)

    def heading(self, findings: Sequence[Finding]) -> str:
        one = len(findings) == 1
        if all(finding.details["lossy"] for finding in findings):
            how = "as JPEG" if all(f.details["format"] == "JPEG" for f in findings) else "lossily"
            return f"{count(len(findings), 'mask')} {'is' if one else 'are'} stored {how}"
        return f"{count(len(findings), 'mask')} {'has' if one else 'have'} been through JPEG"

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        scheme = masks.scheme
        most = max(finding.details["values"] for finding in findings)
        if scheme.kind not in ("binary", "classes", "colours") or most <= len(scheme.legal):
            return "Lossy compression changes values around every edge."
        text = f"Up to {most:,} values instead of {len(scheme.legal)}."
        records = [masks.by_path[finding.path].record for finding in findings]
        true = sum(foreground_pixels(record, scheme) for record in records)
        if scheme.kind != "binary" or scheme.colour or not true:
            return f"{text} A loader takes each for a class, or drops its pixels."
        nonzero = sum(r.tally.pixels - r.tally.count((0,)) for r in records)
        at_top = sum(r.tally.count((r.tally.high,)) for r in records if r.tally.high)
        return (
            f"{text} A loader using `mask > 0` sees {percent(nonzero / true - 1)} too much "
            f"foreground; `mask == mask.max()` loses {percent(1 - at_top / true)} of it."
        )
