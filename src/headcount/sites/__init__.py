"""What users say of their cameras: where the pictures come from, and what is drawn on them."""
