"""Pseudo-labels from pretrained models: find people, mask them, locate their heads."""
