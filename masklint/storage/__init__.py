"""Paths, and the places in which files lie: the disk, archives, object stores and git."""
