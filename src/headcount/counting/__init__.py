"""A trained counter: its networks, its files, and inference."""
