"""The work of writing the book: each message, in order and once, and a title for each chapter."""

from functools import partial

from domain.conversation import Said
from domain.errors import Refusal
from domain.events import Record
from domain.life import Draft
from domain.memoir import Memoir
from domain.memoir_events import ChapterTitled, MessageWritten, WritingFailed
from domain.passage import Passage, PassageWritten
from domain.usage import RULES, Calls
from domain.work import StaleAttempt
from handlers.attempt import Attempt
from handlers.causes import caused_by
from handlers.memoir.writers import RuleWriter, Source, Writer
from handlers.model.answers import ModelFailure
from projections import memoirs
from store.storage import Storage
from store.transaction import Transaction

TRIES_FOR_A_BAD_ANSWER = 3
PASSAGES_FOR_A_TITLE = 16


class Writing:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    async def perform(self, attempt: Attempt[Memoir]) -> None:
        record, source = await attempt.log.consult(partial(_source, memoir=attempt.state))
        by = self._writer.name
        try:
            drafts, calls = await self._writer.write(source)
        except ModelFailure as failure:
            if not _is_about_this_message(failure) or attempt.state.failures + 1 < TRIES_FOR_A_BAD_ANSWER:
                await attempt.record(WritingFailed(str(failure), failure.calls))
                return
            # One message that the model cannot take must not hold up the rest of a life.
            drafts, _ = await RuleWriter().write(source)
            by, calls = RULES, failure.calls
        await attempt.commit(partial(_keep, record=record, drafts=drafts, by=by, calls=calls))

    def give_up(self, tx: Transaction, memoir: Memoir, reason: Refusal) -> None:
        """Only for now: what was said is never dropped."""
        tx.append(memoir, [WritingFailed(str(reason))])


class Titling:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    async def perform(self, attempt: Attempt[Memoir]) -> None:
        memoir, stage = attempt.state, attempt.state.next_to_title
        assert stage
        rows = await attempt.log.read(memoirs.passages_of, str(memoir.owner), stage, PASSAGES_FOR_A_TITLE)
        try:
            title, calls = await self._writer.title(stage, [row.text for row in rows], memoir.language)
        except ModelFailure as failure:
            title, calls = None, failure.calls  # the next passage brings another try
        await attempt.record(ChapterTitled(stage, title, self._writer.name, calls))

    def give_up(self, tx: Transaction, memoir: Memoir, reason: Refusal) -> None:
        if stage := memoir.next_to_title:
            tx.append(memoir, [ChapterTitled(stage, None, self._writer.name)])


def _source(storage: Storage, memoir: Memoir) -> tuple[Record, Source]:
    position = memoir.unwritten[0]
    [record] = storage.page(position - 1, position)
    if not isinstance(said := record.event, Said):
        raise StaleAttempt(memoir.id)  # it has just been erased
    asked = said.answering
    stage = asked.subject.stage if asked else memoirs.coverage(storage.db, str(memoir.owner)).current_stage
    question = asked.text if asked and (asked.id or asked.text in memoir.asked_texts) else ""
    return record, Source(said, memoir.language, stage, memoir.style or "polished", question)


def _keep(tx: Transaction, memoir: Memoir, record: Record, drafts: list[Draft], by: str, calls: Calls) -> None:
    assert isinstance(record.event, Said)
    tx.cause = caused_by(record)
    for draft in drafts:
        written = PassageWritten(draft, record.stream, (record.event.id,))
        tx.append(Passage(id=tx.new_id("passage"), owner=memoir.owner), [written])
    tx.append(memoir, [MessageWritten(record.position, tuple(draft.stage for draft in drafts), by, calls)])


def _is_about_this_message(failure: ModelFailure) -> bool:
    """As against a model that is down, or a key that is wrong, which is waited out."""
    return failure.code in ("model_nonsense", "model_refused") or failure.details.get("status") in (400, 413, 422)
