"""Scores before and after a fix."""
