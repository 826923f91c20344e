"""Writing a baseline."""

import os
from typing import Unpack

from masklint.api.options import Options, PathLike, run_with
from masklint.engine.baseline import (
    BASELINE_NAME,
    entries_for,
    find_baseline,
    read_baseline,
    render_baseline,
)
from masklint.fixing.files import write_durably
from masklint.storage.paths import join, parent


def write_baseline(path: PathLike = ".", **options: Unpack[Options]) -> tuple[str, int]:
    """Accept the findings under `path`. Returns the file, and how many it has just accepted."""
    with run_with(path, {**options, "baseline": False}) as run:
        audit = run.audit()
        home = run.home(audit.survey)
        target = find_baseline(home, run.measurer) or join(run.settings.root or home, BASELINE_NAME)
        entries = set(entries_for(audit.findings, run.measurer))
        if os.path.exists(target):  # what this run did not look at stays accepted
            entries |= {
                entry
                for entry in read_baseline(target, run.measurer)
                if not audit.survey.scope.holds(entry.path) or entry.rule not in audit.rules
            }
        write_durably(target, render_baseline(entries, parent(target)).encode())
        return audit.survey.show(target), len(audit.findings)
