"""The ways in which a command or query can be refused."""

from domain.messages import say
from domain.text import Language


class Refusal(Exception):
    """Carries a code from the message catalogue, so that it can be told in either language."""

    def __init__(self, code: str, **details: object) -> None:
        self.code = code
        self.details = details

    def message(self, language: Language) -> str:
        return say(self.code, language, **self.details)

    def __str__(self) -> str:
        return self.message("en")


class Invalid(Refusal):
    pass


class Unauthenticated(Refusal):
    pass


class Forbidden(Refusal):
    pass


class NotFound(Refusal):
    pass


class Conflict(Refusal):
    pass


class TooLarge(Refusal):
    pass


class TooMany(Refusal):
    pass


class Unavailable(Refusal):
    """Nothing was written, and trying again later may work."""


class OutcomeUnknown(Refusal):
    """The database went away in mid-commit and did not come back in time to say what it kept."""


OUTAGES = (Unavailable, OutcomeUnknown)
