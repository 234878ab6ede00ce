"""Benchmarks. Each runs real servers on loopback, with its peer in the same run, and prints a Markdown table."""
