"""How good a counter is: against annotations, and by checks that need none."""
