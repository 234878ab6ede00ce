"""The views: for each, its table, how the log fills it, and its queries."""
