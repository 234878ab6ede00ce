"""Answering the owner in a chat. With a model, each message is a run with the card tools; without, a few rules."""

import re
from functools import partial

from domain import run as runs
from domain.card import OWNER, Card
from domain.errors import Invalid, Refusal
from domain.messages import say
from domain.run import Run
from domain.session import AgentSession, ChatRunStarted, MessageAnswered
from domain.text import abridged, clipped, language_of, one_line
from handlers.attempt import Attempt
from handlers.documents import keep_document
from handlers.kanban.board import Change
from handlers.kanban.office import Office
from handlers.kanban.persona import Persona, persona_of
from handlers.kanban.post import send_once
from handlers.kanban.roster import Agent
from handlers.outside.xmpp import Link
from handlers.prompts import prompt
from handlers.tasks.commands import start_run, typed_addresses
from projections.dossier import Dossier, dossier_of
from store.transaction import Transaction

CARDS_IN_CONTEXT = 5
ANSWER_CHARACTERS = 8000

_CARD_ID = re.compile(r"(?<![a-z0-9])t_[0-9a-f]{8}(?![a-z0-9])", re.IGNORECASE)
_THAT_CARD = re.compile(r"[那这该][张个]?卡|把它|\b(?:th(?:at|is|e) (?:card|one)|it)\b", re.IGNORECASE)
_DO_IT = re.compile(
    r"做(?:了|掉|吧|一?下)|[去来你重新再]做|帮我做|处理|执行|开[始工]|搞定|接[手下]|办了"
    r"|\b(?:do|redo|take|start|handle|finish|work on|pick up)\b",
    re.IGNORECASE,
)
_AGAIN = re.compile(r"重[新做]|再[做来]|\b(?:again|redo)\b", re.IGNORECASE)
_NOT_AN_ORDER = re.compile(
    r"[别不没吗么?？]|看看|看一?下|如何|进[度展]|已经?(?:[做处执办开搞]|被)|[做理行]得"
    r"|[完好过]了(?!.{0,2}(?:告诉|通知|叫|跟|发))"
    r"|\b(?:don'?t|not|never|what|how|why|when|who|did|look|already|do (?:you|we|i))\b",
    re.IGNORECASE,
)


class Chat:
    def __init__(self, agent: Agent, office: Office, link: Link, *, has_model: bool) -> None:
        self._agent = agent
        self._office = office
        self._link = link
        self._has_model = has_model

    async def perform(self, attempt: Attempt[AgentSession]) -> None:
        session = attempt.state
        cards = _cards_meant(session)
        try:
            persona = await persona_of(self._agent, self._office.library)
            if self._has_model and session.run_id is None:
                await attempt.commit(partial(self._start_run, persona=persona, cards=cards))
            if run_id := attempt.state.run_id:
                await self._office.wait_for(run_id)
                answer = self._answer_by_run
            else:
                dossier = await attempt.log.consult(partial(dossier_of, card_id=cards[0])) if cards else None
                answer = partial(self._answer_by_rules, persona=persona, dossier=dossier)
        except Invalid as problem:
            answer = partial(_answer_with_failure, reason=problem)
        await send_once(attempt, self._link, session.peer, answer, to_room=session.is_room)

    def give_up(self, tx: Transaction, session: AgentSession, reason: Refusal) -> None:
        if session.run_id and (run := tx.get(Run, session.run_id)) and run.is_active:
            tx.append(run, runs.cancel(run))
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
        else:
            text = say("failed", language, reason=run.error) if run and run.error else say("task_cancelled", language)
        named = [card.lower() for card in _CARD_ID.findall(f"{session.waiting[0]} {text}")]
        tx.append(session, [MessageAnswered(next(iter(named), session.card))])
        return abridged(text, ANSWER_CHARACTERS)

    def _answer_by_rules(
        self, tx: Transaction, session: AgentSession, persona: Persona, dossier: Dossier | None
    ) -> str:
        board, me = self._office.board, self._agent.name
        text = re.sub(rf"[@＠]{re.escape(me)}", "", session.waiting[0], flags=re.IGNORECASE).strip()
        language = language_of(_CARD_ID.sub("", text))
        card = tx.get(Card, dossier.card.id) if dossier else None
        if card and _is_an_order(text, card):
            is_in_hand = card.status == "running" and card.assignee == me
            card = card if is_in_hand else board.update(tx, OWNER, card.id, Change(assignee=me, status="ready"))
            answer = say(
                "card_waits" if card.status == "todo" else "card_taken_up", language, id=card.id, title=card.title
            )
        elif card and dossier:
            latest = clipped(dossier.comments[-1].body, 1000) if dossier.comments else "-"
            details = {"status": card.status, "assignee": card.assignee or "-", "body": clipped(card.body, 1000) or "-"}
            answer = say("card_shown", language, id=card.id, title=card.title, comment=latest, **details)
        elif _CARD_ID.search(text):
            answer = say("card_not_found", language)
        elif any(skill in persona.skills for skill in persona.installed.matcher.match(text)):
            title = clipped(one_line(text), 100)
            card = board.create(tx, OWNER, Change(title=title, body=text if text != title else "", assignee=me))
            answer = say("card_taken_up", language, id=card.id, title=card.title)
        else:
            answer = say("chat_help", language)
        tx.append(session, [MessageAnswered(card.id if card else session.card)])
        return answer


def _is_an_order(text: str, card: Card) -> bool:
    """Rules may mishear, so they never repeat finished work unless they hear "again"."""
    if card.is_finished and not _AGAIN.search(text):
        return False
    return bool(_DO_IT.search(text)) and not _NOT_AN_ORDER.search(text)


def _cards_meant(session: AgentSession) -> list[str]:
    text = session.waiting[0]
    named = list(dict.fromkeys(card.lower() for card in _CARD_ID.findall(text)))[:CARDS_IN_CONTEXT]
    return named or ([session.card] if session.card and _THAT_CARD.search(text) else [])


def _answer_with_failure(tx: Transaction, session: AgentSession, reason: Refusal) -> str:
    language = language_of(session.waiting[0])
    tx.append(session, [MessageAnswered(session.card)])
    return say("failed", language, reason=reason.message(language))
