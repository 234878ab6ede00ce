"""Every kind of stream, and every event, that a log may hold."""

from domain.account import Account
from domain.aggregate import Aggregate
from domain.allowance import Allowance
from domain.card import Card
from domain.conversation import Conversation
from domain.document import Document
from domain.erasure import Erasure
from domain.events import Blank, Event
from domain.memoir import Memoir
from domain.passage import Passage
from domain.preferences import Preferences
from domain.receipt import Receipt
from domain.run import Run
from domain.session import AgentSession
from domain.task import Task

AGGREGATES: tuple[type[Aggregate], ...] = (
    Account,
    AgentSession,
    Allowance,
    Card,
    Conversation,
    Document,
    Erasure,
    Memoir,
    Passage,
    Preferences,
    Receipt,
    Run,
    Task,
)

EVENTS: tuple[type[Event], ...] = tuple(event for event in Event.__subclasses__() if event is not Blank)
