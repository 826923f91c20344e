"""One module per file format, each with an `open_raster` and an `encode`."""
