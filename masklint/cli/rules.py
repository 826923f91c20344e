import click

from masklint.cli import options
from masklint.cli.console import say
from masklint.errors import unknown_name


@click.command("rules")
@click.argument("name", required=False)
@options.output_format("text", "markdown")
def command(name: str | None, output_format: str) -> None:
    """List the rules, or explain one."""
    from masklint.engine.registry import available_rules
    from masklint.output.rules_text import rule_list, rule_manual, rule_page

    rules = available_rules()
    if name and name not in rules:
        raise unknown_name("rule", name, rules)
    if name:
        say(rule_page(rules[name]))
    else:
        say((rule_manual if output_format == "markdown" else rule_list)(list(rules.values())))
