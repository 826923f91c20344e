"""Asking the fixer which values it would write, so that each reading can be tried on them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from masklint.config.profiles import load_profile
from masklint.engine.run import Audit, Run
from masklint.engine.survey import Survey
from masklint.errors import RefusedError
from masklint.evaluation.scales import two_classes_of
from masklint.fixing.loader_needs import LoaderNeeds
from masklint.fixing.new_values import ValueChooser
from masklint.fixing.plan import FixOptions, SetPlan, Values
from masklint.fixing.remembering import earlier_choice
from masklint.formats.raster import Value
from masklint.measure.channels import grey, unpack
from masklint.model.layout import SetLayout
from masklint.model.scheme import Scheme, stray_pixels
from masklint.repair.obstacles import rewrite_obstacle
from masklint.rules import MaskSet, Sample


class FixedFiles(NamedTuple):
    """What a loader would find in a set of one foreground, after a plain `fix`."""

    background: Value
    foreground: Value
    #: The masks that would stay as they are.
    untouched: Collection[str]


class FixPreview:
    def __init__(
        self, run: Run, survey: Survey, schemes: Mapping[SetLayout, Scheme], backup_dir: str | None
    ) -> None:
        """The masks of the sets in `schemes` have been measured. Their images need not be."""
        self._run, self._backup_dir = run, backup_dir
        self._sets = {masks.layout: masks for masks in survey.sets} or {
            layout: _without_images(layout, scheme, survey, run)
            for layout, scheme in schemes.items()
        }
        self._audit = Audit(run.settings, replace(survey, sets=list(self._sets.values())), {}, [])
        self._loader = LoaderNeeds(self._audit, run.measurer)

    def of(self, layout: SetLayout, refused: Collection[str]) -> FixedFiles:
        """`refused` are the masks that could not be cleaned."""
        masks = self._sets[layout]
        scheme = masks.scheme
        if scheme.kind == "instances":
            return FixedFiles(0, 1, layout.pairs)
        values = self._values(masks, refused)
        cleaning, pair = values.cleaning, two_classes_of(scheme)
        if cleaning.mapping:
            pair = cleaning.mapping.get(pair[0], pair[0]), cleaning.mapping.get(pair[1], pair[1])
        elif cleaning.foreground is not None:
            pair = 0, cleaning.foreground
        elif scheme.colour:
            pair = tuple(grey(unpack(np.array(pair))).tolist())
        return FixedFiles(*pair, {s.path for s in masks.samples if _stays(s, values)})

    def _values(self, masks: MaskSet, refused: Collection[str]) -> Values:
        run, earlier = self._run, masks.stored.choice
        if run.storage.is_local:
            earlier = earlier_choice(masks, run.settings, self._backup_dir, migrate=False)
        options = FixOptions(dry_run=True, backup_dir=self._backup_dir, estimate=True)
        chooser = ValueChooser(masks, earlier, self._audit, run, options, self._loader)
        left = dict.fromkeys(refused, "")
        with suppress(RefusedError):
            values = chooser.wanted()
            for sample in masks.samples if values.moves else ():
                if reason := rewrite_obstacle(sample.record, values.cleaning):
                    left[sample.path] = reason
            # A set's values change for all masks or none.
            if not SetPlan(masks, values, refused=left).holdouts:
                return values
        return chooser.present(left)


def _stays(sample: Sample, values: Values) -> bool:
    if values.only is not None and sample.path not in values.only:
        return True
    cleaning = values.cleaning
    return not (values.uniform or cleaning.mapping or stray_pixels(sample.record, cleaning.scheme))


def _without_images(layout: SetLayout, scheme: Scheme, survey: Survey, run: Run) -> MaskSet:
    records, failures, settings = run.measurer.masks([]), run.measurer.failures, run.settings
    samples = [Sample(p, records[p], images) for p, images in layout.pairs.items() if p in records]
    stored = survey.choice_of(layout, run.measurer)
    return MaskSet(
        layout,
        scheme,
        samples,
        images={},
        unreadable={path: failures[path] for path in layout.pairs if path in failures},
        show=survey.show,
        profile=load_profile(settings.profile) if settings.profile else None,
        declared=settings.for_set(layout.name, stored.choice),
        stored=stored,
        tag=survey.tag_of(layout),
    )
