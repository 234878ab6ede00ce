"""One sitting of the memoir interview. A message is in here before anything answers it."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from domain.aggregate import Aggregate
from domain.errors import Conflict
from domain.events import Event
from domain.life import Question
from domain.moments import Moment, shifted
from domain.usage import Calls
from domain.work import Job

INTERVIEW = "interview"
REMEMBERED_IDS = 200
GAP_SECONDS = 0.5  # between the lines of a reply


class Line(Struct, frozen=True, gc=False):
    id: str
    text: str


class ConversationOpened(Event, frozen=True, tag="conversation.opened"):
    memoir: str


class Said(Event, frozen=True, tag="conversation.said"):
    id: str
    text: str
    client_id: str | None = None
    answering: Question | None = None


class Prompted(Event, frozen=True, tag="conversation.prompted"):
    """The narrator wants the interviewer to speak, and has said nothing."""

    is_skip: bool


class Replied(Event, frozen=True, tag="conversation.replied"):
    lines: tuple[Line, ...]
    question: Question | None
    through: int  # it answers everything up to this position
    by: str
    calls: Calls = ()


class ReplyFailed(Event, frozen=True, tag="conversation.reply_failed"):
    reason: str
    calls: Calls = ()


class ConversationEnded(Event, frozen=True, tag="conversation.ended"):
    pass


class Conversation(Aggregate, frozen=True, kw_only=True):
    kind = "conversation"

    memoir: str = ""
    is_ended: bool = False
    question: Question | None = None
    question_shown_at: Moment = ""  # no sooner: it is the last line of its reply
    question_before: Question | None = None
    recent: tuple[tuple[str, str], ...] = ()  # the client's id and a digest of the text, to know a resend by
    message_count: int = 0
    last_turn: int = 0  # the position after which the narrator last spoke or prompted
    answered_through: int = 0
    is_reply_due: bool = False
    was_skipped: bool = False
    replies: int = 0

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case ConversationOpened(memoir):
                return replace(self, memoir=memoir)
            case Said(_, text, client_id):
                recent = (*self.recent, (client_id, _digest(text)))[-REMEMBERED_IDS:] if client_id else self.recent
                return replace(self._awaiting_reply(False), recent=recent, message_count=self.message_count + 1)
            case Prompted(is_skip):
                return self._awaiting_reply(is_skip)
            case Replied(lines, question, through):
                return replace(
                    self,
                    question=question,
                    question_shown_at=shifted(at, GAP_SECONDS * (len(lines) - 1)) if len(lines) > 1 else "",
                    question_before=self.question_seen(at),
                    message_count=self.message_count + len(lines),
                    answered_through=through,
                    is_reply_due=self.last_turn >= through,
                    replies=self.replies + 1,
                )
            case ReplyFailed():
                return replace(self, is_reply_due=False)
            case ConversationEnded():
                return replace(self, is_ended=True, is_reply_due=False)
        return self

    def jobs(self) -> Iterable[Job]:
        return (Job(INTERVIEW, str(self.replies), queued_at=self.last_turn),) if self.is_reply_due else ()

    def question_seen(self, at: Moment) -> Question | None:
        """What comes while a reply is still being sent cannot be an answer to it."""
        return self.question if at >= self.question_shown_at else self.question_before

    @property
    def is_left_unanswered(self) -> bool:
        """The last reply failed, and no other is on its way."""
        return self.last_turn >= self.answered_through and not self.is_reply_due and not self.is_ended

    def _awaiting_reply(self, was_skipped: bool) -> Self:
        return replace(self, last_turn=self.position, is_reply_due=True, was_skipped=was_skipped)


def say(conversation: Conversation, text: str, client_id: str | None, new_id: str, now: Moment) -> list[Said]:
    """Nothing for a resend. An id used again for other words is no resend: those words are kept, under `new_id`."""
    if (client_id, _digest(text)) in conversation.recent:
        return []
    require_open(conversation)
    is_free = all(client_id != used for used, _ in conversation.recent)
    return [Said(client_id if client_id and is_free else new_id, text, client_id, conversation.question_seen(now))]


def require_open(conversation: Conversation) -> None:
    if conversation.is_ended:
        raise Conflict("conversation_ended")


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=6).hexdigest()
