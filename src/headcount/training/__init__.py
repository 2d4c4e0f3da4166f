"""Training a counter on pseudo-labels."""
