from collections.abc import Iterator, Sequence
from dataclasses import replace

from masklint.model.finding import Finding
from masklint.rules import MaskSet, Problem
from masklint.rules.builtin.non_binary import NonBinary


class NonBinaryInLoader(NonBinary):
    """Values between background and foreground in a binary set.

    It stands in for the ordinary rule, which knows JPEG noise by its blocks. A resize or a crop
    moves those, and the noise then passes for interpolation.

    ## Why it matters
    `mask > 0` and `mask == mask.max()` disagree on these pixels.

    ## How to fix it
    Threshold the mask as soon as it is read, `mask > 127`, or clean the files with
    `masklint fix`. Any resize after that has to be nearest neighbour.
    """

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        for problem in super().check(masks):
            message = problem.message.replace("(interpolation)", "(JPEG noise or interpolation)")
            yield replace(problem, message=message)

    def summarise(self, findings: Sequence[Finding], masks: MaskSet) -> str:
        if any(finding.details["cause"] == "interpolation" for finding in findings):
            return (
                "They lie along edges, as JPEG noise in the files or a smooth resize leaves them. "
                + self.section("Why it matters")
            )
        return super().summarise(findings, masks)
