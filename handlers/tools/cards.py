"""The tools that agents have for the board. A change is committed with its result, so it happens once."""

from typing import Annotated

from msgspec import UNSET, Meta
from msgspec.structs import replace

from domain.card import CARD_PREFIX, Author
from domain.card_events import CardStatus
from domain.events import Event
from domain.run import ToolFinished
from handlers.kanban.board import Change
from handlers.kanban.family import card_named
from handlers.kanban.fields import Body, Parents, Priority, Title
from handlers.outside.errors import ToolRefused
from handlers.tools.tool import Deed, Means, Tool, Use
from projections.cards import Filter
from store.transaction import Transaction


class CardTool(Tool):
    is_for_agents = True


class ListCards(CardTool):
    """List the newest cards on the board, by status, by assignee or by words in them."""

    name = "list_cards"

    status: CardStatus | None = None
    assignee: str | None = None
    q: str | None = None

    async def use(self, use: Use) -> list[Event]:
        found = await use.means.recollection.cards(Filter(self.status or "", self.assignee or "", self.q or ""))
        return [ToolFinished(use.call_id, self.name, "ok", "", found=found)]

    @classmethod
    async def retold(cls, result: ToolFinished, means: Means) -> str:
        return await means.recollection.card_list(result.found)


class GetCard(CardTool):
    """Read a card, with its latest comments."""

    name = "get_card"

    id: str

    async def use(self, use: Use) -> list[Event]:
        found = (self.id[:20],) if self.id.startswith(CARD_PREFIX) else ()
        return [ToolFinished(use.call_id, self.name, "ok", "", found=found)]

    @classmethod
    async def retold(cls, result: ToolFinished, means: Means) -> str:
        return await means.recollection.related(result.found) or "There is no such card."


class CreateCard(CardTool):
    """Put a new card on the board. It waits for its parents, and is then given their results."""

    name = "create_card"

    title: Title
    body: Body = ""
    assignee: str | None = None
    priority: Priority = 0
    parents: Parents | None = None

    async def use(self, use: Use) -> Deed:
        new = Change(
            title=self.title, body=self.body, assignee=self.assignee, priority=self.priority, parents=self.parents
        )
        return lambda tx: f"Created {use.means.board.create(tx, _author(use), new, use.scope.run.card).id}"


class CommentCard(CardTool):
    """Add a comment to a card."""

    name = "comment_card"

    id: str
    body: Annotated[Body, Meta(min_length=1)]

    async def use(self, use: Use) -> Deed:
        return lambda tx: f"Added comment {use.means.board.comment(tx, _author(use), self.id, self.body)}"


class UpdateCard(CardTool):
    """Change a card. Give only what is to change."""

    name = "update_card"

    id: str
    title: Title | None = None
    body: Body | None = None
    assignee: str | None = None
    status: CardStatus | None = None
    priority: Priority | None = None

    async def use(self, use: Use) -> Deed:
        if self.id == use.scope.run.card and (self.assignee or self.status):
            raise ToolRefused("this card's status follows from how your run ends: finish, ask_user or fail")
        change = Change(
            title=self.title,
            body=self.body,
            assignee=self.assignee or UNSET,
            status=self.status,
            priority=self.priority,
        )

        def deed(tx: Transaction) -> str:
            board, card = use.means.board, card_named(tx, self.id)
            # Asking for a card that is already in hand must not start its work again.
            is_in_hand = card.running is not None and self.status == "ready"
            card = board.update(tx, _author(use), self.id, replace(change, status=None) if is_in_hand else change)
            return f"{card.id} is {card.status}, and assigned to {card.assignee or 'nobody'}"

        return deed


def _author(use: Use) -> Author:
    return Author(str(use.scope.run.owner), is_person=use.scope.run.purpose == "chat")
