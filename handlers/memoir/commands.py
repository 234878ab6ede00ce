"""What a narrator can do. Nobody else can do any of it, whatever their role."""

import re
import secrets
from typing import TypeVar

from domain import conversation as conversations
from domain.access import Caller
from domain.conversation import Conversation, ConversationEnded, ConversationOpened, Prompted
from domain.errors import NotFound, TooMany
from domain.events import Event
from domain.life import Stage, Subject
from domain.memoir import MAX_LINKS, Memoir, memoir_key
from domain.memoir_events import (
    NARRATOR,
    BookShared,
    BookUnshared,
    ChapterCorrected,
    ChaptersRead,
    ChapterTitled,
    LanguageChanged,
    MemoirOpened,
    MessageQueued,
    StageChosen,
    Style,
    StyleChosen,
    SubjectSkipped,
)
from domain.passage import Passage, PassageDeleted, PassageEdited, PassageMoved
from domain.text import Language, language_of
from handlers.accounts.commands import token_hash
from handlers.memoir.rules.writing import passes_over
from store.transaction import Transaction

Own = TypeVar("Own", Conversation, Passage)

_TELLS_ITS_LANGUAGE = re.compile(r"[\u3400-\u9fff]|(?:[A-Za-z']+\W+){2}[A-Za-z]")  # unlike "OK" or "1958"


def memoir_of(tx: Transaction, caller: Caller, language: Language = "zh") -> Memoir:
    found = tx.find(Memoir, memoir_key(caller.user_id))
    return found or tx.append(Memoir(id=tx.new_id("memoir"), owner=caller.user_id), [MemoirOpened(language)])


def open_conversation(tx: Transaction, caller: Caller, language: Language) -> Conversation:
    opened = ConversationOpened(memoir_of(tx, caller, language).id)
    return tx.append(Conversation(id=tx.new_id("conversation"), owner=caller.user_id), [opened])


def tell(tx: Transaction, caller: Caller, conversation_id: str, text: str, client_id: str | None) -> bool:
    """False for a resend, unless its reply failed: that is tried again."""
    conversation = _own(tx, caller, Conversation, conversation_id)
    said = conversations.say(conversation, text, client_id, tx.new_id("m"), tx.now)
    if not said:
        tx.append(conversation, [Prompted(False)] if conversation.is_left_unanswered else [])
        return conversation.is_left_unanswered
    memoir, question = memoir_of(tx, caller), said[0].answering
    conversation = tx.append(conversation, said)
    events: list[Event] = [MessageQueued(conversation.position)]
    if _TELLS_ITS_LANGUAGE.search(text[:200]) and (language := language_of(text)) != memoir.language:
        events.append(LanguageChanged(language))
    if question and passes_over(text, question):
        events += _skip(memoir, question.subject)
    tx.append(memoir, events)
    return True


def prompt_interviewer(tx: Transaction, caller: Caller, conversation_id: str, *, is_skip: bool) -> bool:
    """False if the interviewer was about to speak anyway, as after a reconnection."""
    conversation = _own(tx, caller, Conversation, conversation_id)
    conversations.require_open(conversation)
    if conversation.is_reply_due and not is_skip:
        return False
    if is_skip and conversation.question:
        memoir = memoir_of(tx, caller)
        tx.append(memoir, _skip(memoir, conversation.question.subject))
    tx.append(conversation, [Prompted(is_skip)])
    return True


def end_conversation(tx: Transaction, caller: Caller, conversation_id: str) -> bool:
    """False if it had ended already."""
    conversation = _own(tx, caller, Conversation, conversation_id)
    tx.append(conversation, [] if conversation.is_ended else [ConversationEnded()])
    return not conversation.is_ended


def correct_passage(tx: Transaction, caller: Caller, passage_id: str, text: str | None, stage: Stage | None) -> Passage:
    passage = _own(tx, caller, Passage, passage_id)
    old, changes = passage.draft, list[Event]()
    if text and text != old.text:
        passage = tx.append(passage, [PassageEdited(text)])
        changes = [ChapterCorrected(old.stage, 0)]
    if stage and stage != old.stage:
        passage = tx.append(passage, [PassageMoved(stage)])
        changes = [ChapterCorrected(old.stage, -1), ChapterCorrected(stage, 1)]
    tx.append(memoir_of(tx, caller), changes)
    return passage


def delete_passage(tx: Transaction, caller: Caller, passage_id: str) -> None:
    passage = tx.append(_own(tx, caller, Passage, passage_id), [PassageDeleted()])
    tx.append(memoir_of(tx, caller), [ChapterCorrected(passage.draft.stage, -1)])


def retitle(tx: Transaction, caller: Caller, stage: Stage, title: str) -> None:
    tx.append(memoir_of(tx, caller), [ChapterTitled(stage, title, NARRATOR)])


def mark_read(tx: Transaction, caller: Caller) -> int:
    memoir = tx.find(Memoir, memoir_key(caller.user_id))
    unread = sum(chapter.is_new for chapter in memoir.chapters.values()) if memoir else 0
    if memoir and unread:
        tx.append(memoir, [ChaptersRead()])
    return unread


def steer(tx: Transaction, caller: Caller, language: Language, style: Style | None, stage: Stage | None) -> Memoir:
    events: list[Event] = [StyleChosen(style)] if style else []
    if stage:
        events.append(StageChosen(stage))
    return tx.append(memoir_of(tx, caller, language), events)


def share(tx: Transaction, caller: Caller, language: Language) -> str:
    """Gives a new secret. Links given before go on working, since only their hashes are kept."""
    memoir, secret = memoir_of(tx, caller, language), secrets.token_urlsafe(24)
    if len(memoir.link_hashes) >= MAX_LINKS:
        raise TooMany("too_many_links", limit=MAX_LINKS)
    tx.append(memoir, [BookShared(token_hash(secret))])
    return secret


def unshare(tx: Transaction, caller: Caller) -> None:
    if (memoir := tx.find(Memoir, memoir_key(caller.user_id))) and memoir.link_hashes:
        tx.append(memoir, [BookUnshared()])


def _skip(memoir: Memoir, subject: Subject) -> list[Event]:
    return [] if subject in memoir.skipped else [SubjectSkipped(subject)]


def _own(tx: Transaction, caller: Caller, kind: type[Own], stream: str) -> Own:
    """Someone else's is not even said to exist."""
    found = tx.get(kind, stream)
    if found is None or found.owner != caller.user_id or (isinstance(found, Passage) and found.is_deleted):
        raise NotFound(f"{kind.kind}_not_found")
    return found
