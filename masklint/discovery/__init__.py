"""Working out which files are masks, and which belong together."""
