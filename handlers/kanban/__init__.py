"""The board, and the agents that work from it."""
