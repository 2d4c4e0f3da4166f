"""Training the starter model."""
