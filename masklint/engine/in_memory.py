"""Measuring and judging a source of arrays. It needs no storage, workers or cache."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec import structs

from masklint.config.classes import parse_classes
from masklint.config.settings import Settings
from masklint.engine.jobs import measure_with
from masklint.engine.run import Audit
from masklint.engine.scope import Scope
from masklint.engine.survey import Survey
from masklint.formats.raster import Raster
from masklint.measure.mask import Mask, Record
from masklint.measure.picture import Picture
from masklint.model.finding import Finding, stable_id
from masklint.model.scheme import Scheme
from masklint.rules import ImageFile, MaskSet, Rule, Sample
from masklint.schemes.declared import settle_scheme
from masklint.sources.memory import Member, MemorySource
from masklint.storage.local import Storage

#: Arrays have no file names, and are only some of their set.
_NEED_FILES_OR_A_WHOLE_SET = ("ambiguous-pair", "sort-order", "wrong-extension", "unused-class")


class ArrayPicture(Picture):
    """An image that needs no decoding."""

    def __init__(self, raster: Raster) -> None:
        self.header, self.pixels = raster.header, raster.pixels


@dataclass
class MemoryAudit(Audit):
    """An audit whose findings lie in the members of one path."""

    path: str = ""
    members: dict[str, Member] = field(default_factory=dict)

    @cached_property
    def reported(self) -> list[Finding]:
        """Findings are not summed up, since each keeps its member."""
        return self.findings

    def shown_findings(self) -> list[Finding]:
        shown = []
        for finding in self.findings:
            member = self.members.get(finding.path)
            id_ = stable_id(finding.rule, finding.set_name, finding.path)
            shown.append(replace(finding, path=self.path, member=member and member.item, id=id_))
        return shown


def rules_for_arrays(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.name not in _NEED_FILES_OR_A_WHOLE_SET]


def scheme_for(records: Sequence[Record], words: frozenset[str], settings: Settings) -> Scheme:
    table = parse_classes(settings.classes, Storage().open) if settings.classes else None
    declared = structs.replace(settings.for_set(None), encoding=None)
    return settle_scheme(records, words, declared, table)


def measure_source(source: MemorySource, rules: Sequence[Rule], settings: Settings) -> MaskSet:
    layout = source.layout()
    samples, images = [], {}
    for (key, own), arrays in zip(layout.pairs.items(), source.samples.values(), strict=True):
        mask = Mask(arrays.mask)
        record = structs.replace(mask.record(), measures=measure_with(rules, "measure", key, mask))
        samples.append(sample := Sample(key, record, own))
        if arrays.image:
            image = ArrayPicture(arrays.image)
            measures = measure_with(rules, "measure_image", key, image)
            images[own[0]] = ImageFile(image.header, image.pixels.nbytes, 0, measures=measures)
            sample.pair_measures = measure_with(rules, "measure_pair", key, image, mask)
    scheme = scheme_for([sample.record for sample in samples], source.words, settings)
    return MaskSet(layout, scheme, samples, images, {}, str, declared=settings.for_set(None))


def survey_of(masks: MaskSet) -> Survey:
    return Survey([], Scope([masks.layout.folder]), [masks])
