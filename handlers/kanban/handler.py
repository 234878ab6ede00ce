"""An agent's `kanban-handler` session: it takes one card at a time, decides, and sees any run through to its end."""

from functools import partial

from msgspec.structs import replace

from domain.access import AGENT_PREFIX
from domain.card import Author, Card
from domain.card_events import CardRunStarted, CardStatus, CardTriaged, ReportOwed
from domain.errors import Invalid, Refusal
from domain.messages import say
from domain.notice import NoticesHandled
from domain.run import Run
from domain.text import MAX_TEXT, abridged, clipped, one_line
from domain.work import StaleAttempt
from handlers.attempt import Attempt
from handlers.documents import keep_document
from handlers.kanban.board import stop_work
from handlers.kanban.family import card_named, is_waiting
from handlers.kanban.office import Office
from handlers.kanban.persona import HANDLER, persona_of
from handlers.kanban.roster import Agent
from handlers.kanban.triage import Case, Triager, Verdict
from handlers.model.answers import ModelFailure
from handlers.tasks.commands import cancel_if_active, start_run, typed_addresses
from projections.dossier import dossier_of
from store.transaction import Transaction

SUMMARY_CHARACTERS = 200


class CardHandler:
    def __init__(self, agent: Agent, office: Office, triager: Triager) -> None:
        self._agent = agent
        self._me = Author(AGENT_PREFIX + agent.name, is_person=False)
        self._office = office
        self._board = office.board
        self._triager = triager

    async def perform(self, attempt: Attempt[Card]) -> None:
        if attempt.state.running is None:
            try:
                while not await self._triage(attempt):
                    pass
            except (Invalid, ModelFailure) as failure:
                await attempt.commit(partial(self.give_up, reason=failure))
        if running := attempt.state.running:
            await self._office.wait_for(running.run_id)
            await attempt.commit(self._close)

    def give_up(self, tx: Transaction, card: Card, reason: Refusal) -> None:
        card = stop_work(tx, card)
        why = say("failed", card.language, reason=reason.message(card.language))
        self._say_and_move(tx, card, why, "blocked" if card.status in ("ready", "running") else None)

    async def _triage(self, attempt: Attempt[Card]) -> bool:
        """False if the card changed meanwhile, so that it must be read again."""
        office = self._office
        dossier = await attempt.log.consult(partial(dossier_of, card_id=attempt.state.id))
        if dossier is None:
            raise StaleAttempt(attempt.state.id)
        card, persona = dossier.card, await persona_of(self._agent, office.library)
        related = await office.recollection.related(card.parents)
        case = Case(dossier, persona, is_open=card.status in ("ready", "blocked"), related=related)
        verdict, calls = await self._triager.decide(case)
        found: tuple[str, ...] = ()
        if verdict.action == "ask" and case.is_open and calls:  # rules could make nothing of what is found
            query = " ".join(verdict.keywords) or card.title
            if found := await office.recollection.search(self._me.name, query, leaving_out=card.id):
                related = await office.recollection.related((*card.parents, *found))
                verdict, more_calls = await self._triager.decide(replace(case, related=related))
                calls += more_calls

        def decide(tx: Transaction, card: Card) -> bool:
            documents = tuple(keep_document(tx, text) for text in (persona.soul, persona.workflow) if text)
            triaged = CardTriaged(verdict.action, self._triager.name, calls, found, documents)
            card = tx.append(card, [triaged])
            if case.is_open and _wording(card) != _wording(dossier.card):
                return False
            self._act(tx, card, case, verdict, triaged)
            return True

        return await attempt.commit(decide)

    def _act(self, tx: Transaction, card: Card, case: Case, verdict: Verdict, triaged: CardTriaged) -> None:
        is_free = case.is_open and not is_waiting(tx, card)
        language, comment = card.language, verdict.comment.strip()
        if is_free and verdict.action == "execute":
            self._start(tx, card, case, verdict, triaged)
            return
        card = tx.append(card, [NoticesHandled(case.dossier.card.position)])
        if is_free and verdict.action == "reassign":
            other = self._board.roster.find(verdict.assignee or "")
            reason = comment or say("not_my_card", language)
            if other and other.name != self._agent.name:
                self._say_and_move(tx, card, reason, "ready", other.name)
            else:
                self._say_and_move(tx, card, f"{reason}\n{say('nobody_fits', language)}", "blocked")
        elif is_free and (verdict.action == "ask" or card.status == "ready"):  # an assignment is never just dropped
            self._say_and_move(tx, card, comment or say("card_unclear", language), "blocked")
        elif case.is_open and (verdict.action == "execute" or card.status == "ready"):
            self._board.move(tx, card, self._me, card.assignee, "todo")  # its parents will free it from there
        elif comment and verdict.action in ("reply", "ask"):
            self._say_and_move(tx, card, comment, None)

    def _start(self, tx: Transaction, card: Card, case: Case, verdict: Verdict, triaged: CardTriaged) -> None:
        dossier, persona, run_id = case.dossier, case.persona, tx.new_id("rtagent")
        chosen = [
            skill for name in verdict.skills if (skill := persona.installed.find(name)) and skill in persona.skills
        ]
        skills = persona.installed.with_requirements(chosen or persona.skills_for(dossier.request))
        card = self._board.move(tx, card, self._me, card.assignee, "running")
        tx.append(card, [CardRunStarted(run_id, dossier.card.position)])
        start_run(
            tx,
            run_id,
            self._me.name,
            instruction=dossier.in_words(MAX_TEXT),
            request=dossier.request,
            addresses=typed_addresses(*dossier.peoples_words),
            skills=tuple(skill.id for skill in skills),
            s_id=HANDLER,
            outward=True,
            parent=card.id,
            after=card.runs[-1] if card.runs else None,
            persona=triaged.documents,
            related=(*card.parents, *triaged.found),
        )

    def _close(self, tx: Transaction, card: Card) -> None:
        assert card.running
        run = tx.get(Run, card.running.run_id)
        cancel_if_active(tx, card.running.run_id)  # if it asked something, the card now does the waiting
        card = tx.append(card, [NoticesHandled(card.running.through)])
        if run is None or run.status != "completed":
            self._say_and_move(tx, card, _why_unfinished(run, card), "blocked")
            return
        card = self._say_and_move(tx, card, self._office.result_of(run), "done")
        if self._board.roster.board and self._board.roster.owner:
            summary = clipped(one_line(run.text or ""), SUMMARY_CHARACTERS)
            about = {"id": card.id, "title": clipped(one_line(card.title), 80), "url": self._office.page_of(card)}
            text = say("report_with_warnings" if run.warnings else "report", card.language, summary=summary, **about)
            tx.append(card, [ReportOwed(self._agent.name, text)])

    def _say_and_move(self, tx: Transaction, card: Card, text: str, status: CardStatus | None, to: str = "") -> Card:
        self._board.comment(tx, self._me, card.id, abridged(text, MAX_TEXT - 100))
        return self._board.move(tx, card_named(tx, card.id), self._me, to or card.assignee, status)


def _wording(card: Card) -> tuple[str, str, int]:
    """Changes with an edit, and with a comment that the handler is told of."""
    return card.title, card.body, card.notices[-1].about


def _why_unfinished(run: Run | None, card: Card) -> str:
    if run and run.question:
        return run.with_warnings(run.question.question)
    if run and run.error:
        return run.with_warnings(say("failed", card.language, reason=run.error))
    cancelled = say("task_cancelled", card.language)
    return run.with_warnings(cancelled) if run else cancelled
