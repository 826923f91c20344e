import click

from masklint.cli.console import say
from masklint.wording import printable

_BOOLEAN_SUM = (
    "A common cause is `(a + b) == 2` on boolean arrays, which is never true:"
    "\nTrue + True is True. Use `a & b`. Clean masks cannot cure this."
)


@click.command("probe-metric")
@click.argument("target", metavar="FILE.py[:FUNCTION]")
def command(target: str) -> int:
    """Test your own metric code on cases with known answers. This runs FILE.py.

    Each function is called as function(prediction, mask).
    """
    from masklint.engine.user_code import split_target
    from masklint.evaluation.probing import probe_file

    path, name = split_target(target, "FILE.py or FILE.py:FUNCTION")
    probes = probe_file(path, name or None)
    for probe in probes:
        verdict = f"ok     {probe.function}: matches {probe.matches}"
        say(printable(verdict if probe.matches else f"error  {probe.function}: {probe.problem}"))
        say(printable(f"       warning: {warning}") for warning in probe.warnings)
    if any(probe.answers and not any(probe.answers.values()) for probe in probes):
        say(_BOOLEAN_SUM)
    return int(not all(probe.matches for probe in probes))
