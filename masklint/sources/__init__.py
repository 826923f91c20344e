"""Where samples come from: folders, or a list of pairs."""
