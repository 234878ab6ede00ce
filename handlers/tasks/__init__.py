"""From a request to its result: intent analysis and the run."""
