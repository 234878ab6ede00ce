"""The memoir interview, and the book that is written from it."""
