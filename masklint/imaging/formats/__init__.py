"""File formats. Each module that `reading` names has an `open_raster` and an `encode`."""
