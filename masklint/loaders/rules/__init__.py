"""The faults that only a loader can have, one rule per file."""
