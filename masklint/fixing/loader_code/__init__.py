"""What the user's loading code needs of masks. The code is parsed, and never run."""
