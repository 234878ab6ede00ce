"""How a tool call goes wrong. The reason goes back to the model, and into the run's warnings."""


class ToolRefused(Exception):
    """The run may not do this. Nothing happened."""


class ToolFailed(Exception):
    """It was tried, and did not work."""
