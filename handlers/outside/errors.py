"""How a tool call, or what it asks of the outside world, goes wrong. The model is told the reason."""


class ToolRefused(Exception):
    """The run may not do this. Nothing happened."""


class ToolFailed(Exception):
    """It was tried, and did not work."""


class OutcomeInDoubt(Exception):
    """It left the server, and no answer came back."""
