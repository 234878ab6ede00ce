"""A module for each subcommand. Its `run` gives the exit code, or None for success."""
