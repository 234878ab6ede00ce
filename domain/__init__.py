"""Events, state and decisions: a module for each aggregate. No I/O, no clock, no randomness."""
