"""One file per command. The only code that prints or exits."""
