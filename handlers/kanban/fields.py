"""The limits on a card's fields, for people and agents alike."""

from typing import Annotated

from msgspec import Meta

from domain.text import MAX_ID, MAX_TEXT

Title = Annotated[str, Meta(max_length=1000)]
Body = Annotated[str, Meta(max_length=MAX_TEXT)]
Priority = Annotated[int, Meta(ge=-1_000_000, le=1_000_000)]
Parents = Annotated[list[Annotated[str, Meta(max_length=MAX_ID)]], Meta(max_length=100)]
