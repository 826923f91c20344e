"""What a set's pixels mean: inferred from its masks, or declared."""
