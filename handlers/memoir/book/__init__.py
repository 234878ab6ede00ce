"""The book, in each of its formats."""
