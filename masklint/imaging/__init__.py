"""Reading, measuring, cleaning and writing one mask. Knows nothing of paths or datasets."""
