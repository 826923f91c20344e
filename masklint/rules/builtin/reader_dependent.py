from masklint.rules import MaskSet, Problem, Rule, Sample


class ReaderDependent(Rule):
    """A mask whose values depend on the library that reads it.

    ## What it finds
    Min-is-white TIFFs, which Pillow and OpenCV invert and tifffile and GDAL do not. Also 2- and
    4-bit greys, and PGMs with a low maximum, which Pillow stretches to 0-255, and palettes whose
    many indices show only two tones. If `--profile` names a framework with a reader of its own,
    `framework-mismatch` says what that reader does instead.

    ## Why it matters
    Your loader may see other labels than masklint does, and than your next loader will.

    ## How to fix it
    Save the mask as 8-bit greyscale PNG, from a library that gives the values you mean.
    tifffile writes a bool array as min-is-white: cast it to `uint8` first. For stretched greys,
    `masklint fix --profile NAME` writes the stored values in 8 bits.
    """

    name = "reader-dependent"
    headline = "{masks} read{s} differently from library to library"
    superseded_by = ("not-a-mask",)

    def check_mask(self, sample: Sample, masks: MaskSet) -> Problem | None:
        header = sample.record.header
        if masks.profile and masks.profile.reader:
            return None
        if (
            header.palette
            and not sample.record.palette_colours
            and sample.record.tally.distinct <= 2
        ):
            message = "its palette shows two tones, and holds many indices, which Pillow returns"
            return Problem(sample.path, message, {"cause": "palette"})
        if header.white_is_zero:
            message = "it is min-is-white: Pillow and OpenCV invert it, tifffile and GDAL do not"
            return Problem(sample.path, message, {"cause": "min-is-white"})
        if header.stretched_top and sample.record.tally.high:
            message = f"it stores 0 to {header.stretched_top}, which Pillow stretches to full range"
            return Problem(sample.path, message, {"cause": "stretched"})
        return None
