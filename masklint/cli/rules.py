import click

from masklint.cli import options
from masklint.cli.console import say
from masklint.cli.suggestions import suggest


@click.command("rules")
@click.argument("name", required=False)
@options.plugins
@options.output_format("text", "markdown")
def command(name: str | None, plugins: tuple[str, ...], output_format: str) -> None:
    """List the rules, or explain one."""
    from masklint.engine.registry import available_rules, unknown_rule
    from masklint.output.rules_text import rule_list, rule_manual, rule_page

    rules = available_rules(plugins)
    if name and name not in rules:
        raise unknown_rule(name, rules)
    if name:
        say(rule_page(rules[name]))
    elif output_format == "markdown":
        say(rule_manual(list(rules.values())))
    else:
        say(rule_list(list(rules.values()), suggest((), {"plugins": plugins}, "rules NAME")))
