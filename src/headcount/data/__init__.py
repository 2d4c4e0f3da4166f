"""Photos, labels, annotations and the store that holds them."""
