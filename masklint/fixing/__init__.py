"""Rewriting masks, and taking it back."""
