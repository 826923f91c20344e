"""Telling the user that a finding is about what git holds, and not about the file on disk."""

from collections.abc import Iterator

from masklint.engine.run import Audit
from masklint.output.terminal import wrap
from masklint.wording import some


def render_unstaged(audit: Audit) -> Iterator[str]:
    change, show = audit.survey.change, audit.survey.show
    paths = [path for finding in audit.findings for path in (finding.path, *finding.related)]
    if change and (unstaged := change.left_unstaged(paths)):
        names = some(unstaged, 3, show)
        yield from wrap(
            f"The commit lacks what is on disk at {names}. To commit that, run `git add`."
        )
