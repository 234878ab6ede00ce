"""What rules make of the owner's message in a chat: which cards it means and, with no model, the answer."""

import re

from domain.card import OWNER, Card
from domain.messages import say
from domain.session import AgentSession, MessageAnswered
from domain.text import Language, clipped, language_of, one_line
from handlers.kanban.board import Board, Change
from handlers.kanban.persona import Persona
from projections.dossier import Dossier
from store.transaction import Transaction

CARDS_IN_CONTEXT = 5

_CARD_ID = re.compile(r"(?<![a-z0-9])t_[0-9a-f]{8}(?![a-z0-9])", re.IGNORECASE)
_THAT_CARD = re.compile(r"[那这该][张个]?卡|把它|\b(?:th(?:at|is|e) (?:card|one)|it)\b", re.IGNORECASE)
_BARE_AGAIN = re.compile(r"(?<![一-鿿])(?:请|你|那就?|帮我)?(?:再|重新?)做(?:一[遍次下])?吧?(?!\w)")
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


def cards_named(text: str) -> list[str]:
    return list(dict.fromkeys(card.lower() for card in _CARD_ID.findall(text)))


def cards_meant(session: AgentSession) -> list[str]:
    text = session.waiting[0]
    if named := cards_named(text):
        return named[:CARDS_IN_CONTEXT]
    means_the_last = _THAT_CARD.search(text) or _BARE_AGAIN.search(text)
    return [session.card] if session.card and means_the_last else []


def answer_by_rules(
    tx: Transaction, session: AgentSession, board: Board, persona: Persona, dossier: Dossier | None
) -> str:
    me = persona.agent.name
    text = re.sub(rf"[@＠]{re.escape(me)}", "", session.waiting[0], flags=re.IGNORECASE).strip()
    language = language_of(_CARD_ID.sub("", text))
    card = tx.get(Card, dossier.card.id) if dossier else None
    if card and _is_an_order(text, card):
        is_in_hand = card.status == "running" and card.assignee == me
        if not is_in_hand:
            card = board.update(tx, OWNER, card.id, Change(assignee=me, status="ready"))
        outcome = "card_waits" if card.status == "todo" else "card_taken_up"
        answer = say(outcome, language, id=card.id, title=card.title)
    elif card and dossier:
        answer = _shown(card, dossier, language)
    elif _CARD_ID.search(text):
        answer = say("card_not_found", language)
    elif persona.skills_asked_by(text):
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


def _shown(card: Card, dossier: Dossier, language: Language) -> str:
    return say(
        "card_shown",
        language,
        id=card.id,
        title=card.title,
        status=card.status,
        assignee=card.assignee or "-",
        body=clipped(card.body, 1000) or "-",
        comment=clipped(dossier.comments[-1].body, 1000) if dossier.comments else "-",
    )
