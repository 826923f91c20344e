"""Measuring one decoded mask or image. Knows nothing of paths or datasets."""
