"""What stops a command."""


class Problem(Exception):
    """Something that the operator can mend. It is printed as one line, with no traceback."""
