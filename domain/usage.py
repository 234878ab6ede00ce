"""What an answer cost. Every event that holds a model's answer says which calls it took."""

from msgspec import Struct

RULES = "rules"  # in an event's `by`, where a model's name would be


class ModelCall(Struct, frozen=True, gc=False):
    purpose: str
    model: str
    prompt_tokens: int
    completion_tokens: int
    milliseconds: int


Calls = tuple[ModelCall, ...]
