"""What the user's loader needs of one set. `fix`, `check` and the report all ask here."""

import os
from functools import cached_property

from masklint.engine.measuring import Measurer
from masklint.engine.run import Audit
from masklint.fixing.loader_code.needs import Evidence, Needs, find_needs
from masklint.fixing.loader_code.project import code_files, projects_of
from masklint.fixing.loader_code.tracing import Place
from masklint.rules import MaskSet
from masklint.storage.local import split_extension
from masklint.storage.paths import absolute, ancestors, parent


class LoaderNeeds:
    """Reads a project's code when it is first asked, and caches what it finds."""

    def __init__(self, audit: Audit, measurer: Measurer) -> None:
        self._audit, self._measurer = audit, measurer
        self._by_projects: dict[tuple[str, ...], Needs] = {}

    @cached_property
    def _data_folders(self) -> set[str]:
        """Listing them again would cost as much as discovery did."""
        listings = [layout.listing for layout in self._audit.survey.layouts]
        with_code = {
            above
            for listing in listings
            for path in listing.others
            if path.endswith((".py", ".ipynb"))
            for above in ancestors(parent(path))
        }
        groups = (group for layout in self._audit.survey.layouts for group in layout.groups)
        return {group.folder for group in groups} - with_code

    def _of(self, masks: MaskSet) -> Needs:
        here = absolute(os.getcwd())
        if not os.path.isdir(masks.layout.root):  # in an archive or a store, which `fix` leaves
            return Needs()
        projects = tuple(dict.fromkeys([*projects_of(masks.layout.root), *projects_of(here)]))
        if projects not in self._by_projects:
            paths = code_files(projects, self._data_folders)
            self._by_projects[projects] = self._measurer.of_files(find_needs, paths, Needs)
        return self._by_projects[projects]

    def white(self, masks: MaskSet) -> str | None:
        """Return where and why a foreground of 255 is needed, if it is."""
        return self._cite(self._of(masks).white)

    def channels(self, masks: MaskSet) -> str | None:
        """Return where and why the masks' several channels are needed, if they are."""
        several = 2 * sum(sample.record.header.channels > 1 for sample in masks.samples)
        return self._cite(self._of(masks).channels) if several > len(masks.samples) else None

    def names(self, masks: MaskSet) -> str | None:
        """Return where and why the masks' present names are needed, if they are."""
        endings = [
            (split_extension(mask)[1], [split_extension(image)[1] for image in images])
            for mask, images in masks.layout.pairs.items()
        ]
        needs, old = self._of(masks), {own for own, _ in endings} - {".png"}
        spelt = next(filter(None, (needs.extensions.get(own) for own in sorted(old))), None)
        # Code that reuses an image's name cannot be the loader of masks that end otherwise.
        alike = any(own in old and own in images for own, images in endings)
        return self._cite(spelt or (needs.same_name if alike else None))

    def loader(self, masks: MaskSet) -> str | None:
        """Return where masks are read, if any loading code was found."""
        place = self._of(masks).loader
        return place and self._spell(place)

    def unread(self, masks: MaskSet) -> list[str]:
        return list(map(self._audit.survey.show, self._of(masks).unread))

    def _cite(self, evidence: Evidence | None) -> str | None:
        return evidence and f"{self._spell(evidence.place)} {evidence.words}"

    def _spell(self, place: Place) -> str:
        path = self._audit.survey.show(place.path)
        return (
            f"{path} (cell {place.cell}, line {place.line})"
            if place.cell
            else f"{path}:{place.line}"
        )
