"""Finding, reading and choosing the installed skills."""
