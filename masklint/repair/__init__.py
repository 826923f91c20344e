"""Changing one mask: the edits, the cleaner, and the verifier that every change has to pass."""
