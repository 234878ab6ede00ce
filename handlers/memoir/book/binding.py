"""From a memoir as it stands to a manuscript."""

from domain.life import Stage
from domain.memoir import Memoir
from domain.messages import say
from domain.moments import Moment
from domain.text import Language
from handlers.memoir.book.manuscript import Chapter, Manuscript
from projections import accounts, memoirs
from store.database import Database


def chapter_title(memoir: Memoir, stage: Stage) -> str:
    return memoir.chapter(stage).title or say(f"stage_{stage}", memoir.language)


def blank_manuscript(language: Language, now: Moment) -> Manuscript:
    title = say("book_title_unnamed", language)
    return Manuscript(id="memoir", title=title, author="", language=language, updated_at=now, chapters=[])


def manuscript(db: Database, key: str) -> Manuscript | None:
    """None if no memoir has that key."""
    memoir, rows = memoirs.book(db, key)
    if memoir is None:
        return None
    author, language = accounts.nickname_of(db, str(memoir.owner)), memoir.language
    return Manuscript(
        id=memoir.id,
        title=say("book_title" if author else "book_title_unnamed", language, author=author),
        author=author,
        language=language,
        updated_at=max((chapter.updated_at for chapter in memoir.chapters.values()), default=memoir.created_at),
        chapters=[
            Chapter(stage, chapter_title(memoir, stage), [memoirs.draft_of(stage, row) for row in passages])
            for stage, passages in rows.items()
        ],
    )
