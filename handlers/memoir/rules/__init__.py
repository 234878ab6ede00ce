"""Interviewing and writing with no model."""
