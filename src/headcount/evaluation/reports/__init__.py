"""Self-contained HTML pages: for a run, an evaluation, and counted footage."""
