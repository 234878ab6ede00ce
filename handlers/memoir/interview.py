"""The work of answering a narrator. Messages that come in a burst share one reply."""

from functools import partial

from domain.conversation import Conversation, Line, Replied, ReplyFailed
from domain.errors import Refusal
from domain.memoir import Memoir
from domain.memoir_events import QuestionPut
from domain.usage import Calls
from handlers.attempt import Attempt
from handlers.memoir.interviewers import Interviewer
from handlers.memoir.rules.writing import declines
from handlers.memoir.situation import Situation, Turn
from handlers.model.answers import ModelFailure
from projections import conversations, memoirs
from store.database import Database
from store.transaction import Transaction

MESSAGES_IN_VIEW = 24


class Interview:
    def __init__(self, interviewer: Interviewer) -> None:
        self._interviewer = interviewer

    async def perform(self, attempt: Attempt[Conversation]) -> None:
        calls: Calls = ()
        is_kept = False
        while not is_kept:
            through = attempt.state.position
            situation, corrected_at = await attempt.log.read(_situation, attempt.state)
            try:
                turn, made = await self._interviewer.speak(situation)
            except ModelFailure as failure:
                await attempt.record(ReplyFailed(failure.message(situation.language), calls + failure.calls))
                return
            calls += made
            is_kept = await attempt.commit(partial(self._keep, turn, through, corrected_at, calls))

    def _keep(
        self, turn: Turn, through: int, corrected_at: int, calls: Calls, tx: Transaction, conversation: Conversation
    ) -> bool:
        """Not if the book was corrected meanwhile: the reply may quote what was taken back."""
        memoir = tx.get(Memoir, conversation.memoir)
        if memoir and memoir.corrected_at != corrected_at:
            return False
        lines = tuple(Line(tx.new_id("m"), text) for text in turn.messages)
        tx.append(conversation, [Replied(lines, turn.question, through, self._interviewer.name, calls)])
        if turn.question and memoir:
            tx.append(memoir, [QuestionPut(turn.question)])
        return True

    def give_up(self, tx: Transaction, conversation: Conversation, reason: Refusal) -> None:
        memoir = tx.get(Memoir, conversation.memoir)
        tx.append(conversation, [ReplyFailed(reason.message(memoir.language if memoir else "zh"))])


def _situation(db: Database, conversation: Conversation) -> tuple[Situation, int]:
    """And the last correction that it knows of."""
    coverage = memoirs.coverage(db, str(conversation.owner))
    memoir, wanted = coverage.memoir, coverage.wanted
    is_unwritten = any(position > conversation.last_turn for position in memoir.unwritten)  # so not taken back
    since = min(memoir.corrected_at, conversation.last_turn) if is_unwritten else memoir.corrected_at
    rows = conversations.messages(db, conversation.id, since, conversation.position, MESSAGES_IN_VIEW)
    unanswered = [row for row in rows if row.role == "user" and row.position > conversation.answered_through]
    said = tuple(row.text for row in unanswered)
    situation = Situation(
        language=memoir.language,
        said=said,
        was_skipped=conversation.was_skipped or bool(said and conversation.question and declines(said[-1])),
        is_greeting_due=not conversation.replies,
        last=conversation.question,
        stage=coverage.current_stage,
        wanted=tuple(wanted),
        snippets=coverage.snippets,
        skipped=frozenset(memoir.skipped),
        asked_ids=memoir.asked_ids,
        turns=memoir.turns,
        history=tuple((row.role, row.text) for row in rows if row not in unanswered),
        asked_texts=memoir.asked_texts,
    )
    return situation, memoir.corrected_at
