from collections.abc import Iterator

import numpy as np

from masklint.formats.raster import Value
from masklint.loaders.rules.base import LoaderRule
from masklint.model.scheme import in_terms_of
from masklint.rules import MaskSet, Problem
from masklint.rules.builtin.unused_class import UnusedClass
from masklint.wording import count, some


class UnusedInLoader(LoaderRule):
    """A declared class that is in none of the masks taken.

    It stands in for the ordinary rule, and also reads one-hot masks.

    ## Why it matters
    A class that never reaches the loss cannot be learnt.

    ## How to fix it
    Look for a step that merges classes: `/ 255` (or ToTensor) and then `.long()` turns 0/128/255
    into 0/0/1. Map the stored values to ids with a lookup table. If the class is only rare, raise
    --samples.
    """

    name = UnusedClass.name
    severity = "warning"
    headline = "some declared classes are in no mask that was taken"

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        scheme = masks.scheme
        if not scheme.values_declared or scheme.is_graded or scheme.kind == "instances":
            return
        held = self._held(masks)
        # Values that are no class have a finding of their own, which says more.
        if not held or not held <= scheme.legal:
            return
        if unused := [value for value in scheme.values if value not in held]:
            message = (
                f"the {count(len(masks.samples), 'mask')} taken had no pixel of "
                f"class {some(unused, 5, scheme.label)}"
            )
            details = {"classes": [scheme.code(value) for value in unused]}
            yield Problem(masks.layout.folder, message, details)

    def _held(self, masks: MaskSet) -> set[Value]:
        """Return the values that occur, or none if the masks have planes that are not classes."""
        scheme = masks.scheme
        held: set[Value] = set()
        for sample, arrays in zip(masks.samples, self.draw.source.samples.values(), strict=True):
            record = sample.record
            if record.layout != "bands":
                held.update(in_terms_of(record.tally.values, record, scheme.colour))
            elif record.header.channels == len(scheme.values):
                pixels = arrays.mask.pixels.reshape(-1, len(scheme.values))
                marked = pixels.max(axis=0) > record.tally.high / 2
                held.update(scheme.values[at] for at in np.flatnonzero(marked))
            else:
                return set()
        return held
