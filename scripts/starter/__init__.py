"""Training a lean candidate for the starter model."""
