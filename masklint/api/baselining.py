"""Writing a baseline."""

import os
from typing import Unpack

from msgspec.structs import replace

from masklint.api.options import Options, Paths, run_with
from masklint.engine.baseline import (
    BASELINE_NAME,
    entries_for,
    find_baseline,
    read_baseline,
    render_baseline,
)
from masklint.fixing.files import write_durably
from masklint.model.finding import Finding
from masklint.storage.paths import join, parent


def write_baseline(
    paths: Paths = (), reason: str = "", **options: Unpack[Options]
) -> tuple[str, list[Finding]]:
    """Accept the findings under `paths`. Returns the file, and what it has just accepted.

    `reason` is recorded for those that have none yet.
    """
    with run_with(paths, {**options, "baseline": False}) as run:
        audit = run.audit()
        home, scope = run.home(audit.survey), audit.survey.scope
        target = find_baseline(home, run.measurer) or join(run.settings.root or home, BASELINE_NAME)
        before = read_baseline(target, run.measurer) if os.path.exists(target) else []
        reasons = {(entry.path, entry.rule): entry.reason for entry in before}
        # Naming one mask is no leave to accept what is wrong with its whole set.
        folders = {masks.layout.folder for masks in audit.sets}
        findings = [f for f in audit.findings if f.path not in folders or scope.holds(f.path)]
        entries = [
            replace(entry, reason=reasons.get((entry.path, entry.rule)) or reason)
            for entry in entries_for(findings, run.measurer)
        ]
        # What this run did not look at stays accepted.
        entries += [e for e in before if not scope.holds(e.path) or e.rule not in audit.rules]
        write_durably(target, render_baseline(entries, parent(target)).encode())
        return audit.survey.show(target), findings
