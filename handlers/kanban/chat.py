"""Answering the owner in a chat. With a model, each message is a run with the card tools; without, a few rules."""

from functools import partial

from domain.errors import Invalid, Refusal
from domain.messages import say
from domain.run import Run
from domain.session import AgentSession, ChatRunStarted, MessageAnswered
from domain.text import abridged, language_of
from handlers.attempt import Attempt
from handlers.documents import keep_document
from handlers.kanban.chat_rules import answer_by_rules, cards_meant, cards_named
from handlers.kanban.office import Office
from handlers.kanban.persona import Persona, persona_of
from handlers.kanban.post import send_once
from handlers.kanban.roster import Agent
from handlers.outside.xmpp import Link
from handlers.prompts import prompt
from handlers.tasks.commands import cancel_if_active, start_run, typed_addresses
from projections.dossier import dossier_of
from store.transaction import Transaction

ANSWER_CHARACTERS = 8000


class Chat:
    def __init__(self, agent: Agent, office: Office, link: Link, *, has_model: bool) -> None:
        self._agent = agent
        self._office = office
        self._link = link
        self._has_model = has_model

    async def perform(self, attempt: Attempt[AgentSession]) -> None:
        session = attempt.state
        cards = cards_meant(session)
        try:
            persona = await persona_of(self._agent, self._office.library)
            if self._has_model and session.run_id is None:
                await attempt.commit(partial(self._start_run, persona=persona, cards=cards))
            if run_id := attempt.state.run_id:
                await self._office.wait_for(run_id)
                answer = self._answer_by_run
            else:
                dossier = await attempt.log.consult(partial(dossier_of, card_id=cards[0])) if cards else None
                answer = partial(answer_by_rules, board=self._office.board, persona=persona, dossier=dossier)
        except Invalid as problem:
            answer = partial(_answer_with_failure, reason=problem)
        await send_once(attempt, self._link, session.peer, answer, to_room=session.is_room)

    def give_up(self, tx: Transaction, session: AgentSession, reason: Refusal) -> None:
        if session.run_id:
            cancel_if_active(tx, session.run_id)
        tx.append(session, [MessageAnswered(session.card, was_sent=False)])

    def _start_run(self, tx: Transaction, session: AgentSession, persona: Persona, cards: list[str]) -> None:
        text, me, run_id = session.waiting[0], self._agent, tx.new_id("rtagent")
        agents = "; ".join(f"{agent.name} ({agent.description})" for agent in self._office.board.roster.agents.values())
        manner = prompt("handlers.kanban", "chat", name=me.name, description=me.description, agents=agents)
        tx.append(session, [ChatRunStarted(run_id)])
        start_run(
            tx,
            run_id,
            str(session.owner),
            instruction=text,
            request=text,
            addresses=typed_addresses(text),
            skills=tuple(skill.id for skill in persona.skills_for(text)),
            s_id=session.id,
            outward=True,
            parent=session.id,
            purpose="chat",
            persona=tuple(keep_document(tx, part) for part in (persona.soul, manner) if part),
            related=tuple(cards),
        )

    def _answer_by_run(self, tx: Transaction, session: AgentSession) -> str:
        run, language = tx.get(Run, str(session.run_id)), language_of(session.waiting[0])
        if run and run.status == "completed":
            text = run.report
        elif run and run.error:
            text = say("failed", language, reason=run.error)
        else:
            text = say("task_cancelled", language)
        named = cards_named(f"{session.waiting[0]} {text}")
        tx.append(session, [MessageAnswered(named[0] if named else session.card)])
        return abridged(text, ANSWER_CHARACTERS)


def _answer_with_failure(tx: Transaction, session: AgentSession, reason: Refusal) -> str:
    language = language_of(session.waiting[0])
    tx.append(session, [MessageAnswered(session.card)])
    return say("failed", language, reason=reason.message(language))
