"""Where a watch sends its readings and events."""
