"""Preferences, and the Markdown files that mirror them."""
