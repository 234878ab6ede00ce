"""Routes for reading and correcting a memoir. It is its narrator's alone, whatever anyone else's role."""

from typing import Annotated

from litestar import Response, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Meta, Struct

from api.fields import MAX_PAGE, Limit, Offset, Text, page_of
from api.request import ApiRequest
from domain.access import Caller, Right
from domain.coverage import Coverage
from domain.errors import NotFound
from domain.life import STAGES, Stage
from domain.memoir import Memoir, memoir_key
from domain.memoir_events import Style
from domain.moments import Moment
from domain.text import one_line
from handlers.memoir import commands
from handlers.memoir.book.binding import chapter_title
from projections import memoirs
from projections.memoirs import PassageRow
from store.transaction import Transaction


class ShownPassage(Struct):
    id: str
    text: str
    category: Stage
    conversation_id: str
    source_message_ids: tuple[str, ...]
    is_new: bool


class ShownChapter(Struct):
    id: str
    category: Stage
    title: str
    content: str
    is_new: bool
    updated_at: Moment
    passages: list[ShownPassage]


class NewTitle(Struct):
    title: Annotated[str, Meta(max_length=200, pattern=r"\S")]


class Correction(Struct):
    text: Text | None = None
    category: Stage | None = None


class Steering(Struct):
    style: Style | None = None
    current_stage: Stage | None = None


class Slot(Struct):
    snippet: str


class MemoirState(Struct):
    stage_order: tuple[Stage, ...]
    current_stage: Stage
    covered_stages: list[Stage]
    slots: dict[Stage, dict[str, Slot]]
    style: Style
    pending: int  # messages not yet in the book
    is_shared: bool


class NextQuestion(Struct):
    current_stage: Stage
    empty_slots: list[str]
    covered_stages: list[Stage]


@get("/api/chapters", right=Right.MEMOIR)
async def list_chapters(
    request: ApiRequest, is_new: FromQuery[bool | None] = None, limit: Limit = MAX_PAGE, offset: Offset = 0
) -> Response[list[ShownChapter]]:
    """The chapters that have anything in them, in stage order."""
    chapters = [chapter for chapter in await _chapters(request) if is_new in (None, chapter.is_new)]
    return page_of(chapters[offset : offset + limit], len(chapters))


@get("/api/chapters/{chapter_id:str}", right=Right.MEMOIR)
async def chapter_detail(request: ApiRequest, chapter_id: FromPath[str]) -> ShownChapter:
    """One chapter."""
    return _chapter_among(await _chapters(request), chapter_id)


@patch("/api/chapters/{chapter_id:str}", right=Right.MEMOIR, if_empty="missing_title")
async def retitle_chapter(
    request: ApiRequest, chapter_id: FromPath[str], data: JSONBody[NewTitle]
) -> Response[ShownChapter]:
    """Set its title, which nothing automatic then changes."""
    chapters = await _chapters(request)

    def command(tx: Transaction, caller: Caller) -> ShownChapter:
        chapter = _chapter_among(chapters, chapter_id)  # in here, so that a repeated key gets its first reply
        chapter.title, chapter.updated_at = one_line(data.title), tx.now
        commands.retitle(tx, caller, chapter.category, chapter.title)
        return chapter

    return await request.commit(command)


@patch("/api/passages/{passage_id:str}", right=Right.MEMOIR)
async def correct_passage(
    request: ApiRequest, passage_id: FromPath[str], data: JSONBody[Correction]
) -> Response[ShownPassage]:
    """Reword a passage, or move it to another chapter."""

    def command(tx: Transaction, caller: Caller) -> ShownPassage:
        passage = commands.correct_passage(tx, caller, passage_id, data.text and data.text.strip(), data.category)
        is_new = passage.first_position > commands.memoir_of(tx, caller).read_through
        return ShownPassage(
            passage.id, passage.draft.text, passage.draft.stage, passage.conversation, passage.sources, is_new
        )

    return await request.commit(command)


@delete("/api/passages/{passage_id:str}", status_code=200, right=Right.MEMOIR)
async def delete_passage(request: ApiRequest, passage_id: FromPath[str]) -> Response[dict[str, bool]]:
    """Take a passage out of the book, and out of all later prompts."""

    def command(tx: Transaction, caller: Caller) -> dict[str, bool]:
        commands.delete_passage(tx, caller, passage_id)
        return {"deleted": True}

    return await request.commit(command)


@get("/api/memoir-state", right=Right.MEMOIR)
async def memoir_state(request: ApiRequest) -> MemoirState:
    """What the interviewer and the writer both know."""
    return _state(request, await _coverage(request))


@patch("/api/memoir-state", right=Right.MEMOIR)
async def steer(request: ApiRequest, data: JSONBody[Steering]) -> Response[MemoirState]:
    """Choose the style of later passages, or the stage to talk about."""
    snippets = (await _coverage(request)).snippets

    def command(tx: Transaction, caller: Caller) -> MemoirState:
        return _state(
            request, Coverage(commands.steer(tx, caller, request.language, data.style, data.current_stage), snippets)
        )

    return await request.commit(command)


@get("/api/memoir-state/next-question", right=Right.MEMOIR)
async def next_question(request: ApiRequest) -> NextQuestion:
    """What is still to be asked in the current stage."""
    coverage = await _coverage(request)
    return NextQuestion(coverage.current_stage, coverage.empty_slots(coverage.current_stage), coverage.covered_stages)


@post("/api/memoir-state/mark-read", status_code=200, right=Right.MEMOIR)
async def mark_read(request: ApiRequest) -> Response[dict[str, int]]:
    """Clear `is_new` everywhere, and say how many chapters had it."""
    return await request.commit(lambda tx, caller: {"marked": commands.mark_read(tx, caller)})


async def _coverage(request: ApiRequest) -> Coverage:
    return await request.services.log.read(memoirs.coverage, request.caller.user_id)


def _state(request: ApiRequest, coverage: Coverage) -> MemoirState:
    memoir, slots = coverage.memoir, dict[Stage, dict[str, Slot]]()
    for subject, snippet in coverage.snippets.items():
        slots.setdefault(subject.stage, {})[subject.slot] = Slot(snippet)
    style = (memoir.style or "polished") if request.services.options.model else "verbatim"
    progress = (STAGES, coverage.current_stage, coverage.covered_stages, slots)
    return MemoirState(*progress, style, len(memoir.unwritten), bool(memoir.link_hashes))


async def _chapters(request: ApiRequest) -> list[ShownChapter]:
    memoir, chapters = await request.services.log.read(memoirs.book, memoir_key(request.caller.user_id))
    return [_shown(memoir, stage, rows) for stage, rows in chapters.items()] if memoir else []


def _chapter_among(chapters: list[ShownChapter], chapter_id: str) -> ShownChapter:
    chapter = next((chapter for chapter in chapters if chapter.id == chapter_id), None)
    if chapter is None:
        raise NotFound("chapter_not_found")
    return chapter


def _shown(memoir: Memoir, stage: Stage, rows: list[PassageRow]) -> ShownChapter:
    passages = [
        ShownPassage(r.id, r.text, stage, r.conversation, r.sources, r.position > memoir.read_through) for r in rows
    ]
    state, content = memoir.chapter(stage), "\n\n".join(row.text for row in rows)
    return ShownChapter(
        f"{memoir.id}-{stage}", stage, chapter_title(memoir, stage), content, state.is_new, state.updated_at, passages
    )


ROUTES = [
    list_chapters,
    chapter_detail,
    retitle_chapter,
    correct_passage,
    delete_passage,
    memoir_state,
    steer,
    next_question,
    mark_read,
]
