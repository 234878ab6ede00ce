"""Finds the numbers, dates and names in a text, however they are written."""
