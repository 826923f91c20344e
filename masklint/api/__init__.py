"""The Python API, a module per job so that each imports only what it needs."""
