"""Which files are masks, which belong together, and what their pixels mean."""
