"""What the other packages talk about: sets, samples, schemes and findings."""
