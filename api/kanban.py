"""Routes for the board and its agents."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from litestar import Response, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, replace

from api.fields import MAX_PAGE, Limit, Offset, OptionalId, OptionalIdInQuery, Text, page_of
from api.request import ApiRequest
from api.task_replies import RunDetail, run_detail
from domain.access import AGENT_PREFIX, Caller, Right
from domain.account import Account
from domain.card import Card, author_of
from domain.card_events import CardStatus
from domain.errors import NotFound
from domain.moments import Moment
from domain.notice import Notice, NoticeType
from domain.run import Run
from handlers.kanban.board import Change
from handlers.kanban.fields import Body, Parents, Priority, Title
from handlers.kanban.link_state import LinkState, read_states
from handlers.kanban.roster import Roster
from projections import accounts, cards, tasks
from projections.cards import Face, Filter
from projections.dossier import Comment, dossier_of
from store.transaction import Transaction

SHOWN_RUNS = 20


class CardFields(Struct, kw_only=True):
    body: Body | None = None
    assignee: OptionalId | UnsetType = UNSET
    status: CardStatus | None = None
    priority: Priority | None = None
    parents: Parents | None = None


class NewCard(CardFields, kw_only=True):
    title: Title
    source: OptionalId = None  # for an agent: the card that it was working on, whose loop budget this one shares


class CardPatch(CardFields, kw_only=True):
    title: Title | None = None


class NewComment(Struct):
    body: Text


class ShownNotice(Struct):
    position: int
    type: NoticeType
    to: str
    state: str
    created_at: Moment
    error: str | None
    waiting_for: str | None


class CardDetail(Face):
    comments: list[Comment]
    runs: list[RunDetail]
    notices: list[ShownNotice]


class ShownAgent(Struct):
    name: str
    description: str
    external: bool
    jid: str | None
    connected: bool  # for an external agent, whether the board can send to it
    link_error: str | None
    queue: int
    running: int
    blocked: int


@post("/api/kanban", status_code=200, right=Right.BOARD, if_empty="missing_title")
async def create_card(request: ApiRequest, data: JSONBody[NewCard]) -> Response[Face]:
    """Put a card on the board. Giving it an assignee assigns it."""
    board, new = request.services.board, _change(data)
    return await request.commit(lambda tx, caller: _face(tx, board.create(tx, author_of(caller), new, data.source)))


@patch("/api/kanban/{card_id:str}", right=Right.BOARD)
async def update_card(request: ApiRequest, card_id: FromPath[str], data: JSONBody[CardPatch]) -> Response[Face]:
    """Change the fields that are sent."""
    board, change = request.services.board, _change(data)
    return await request.commit(lambda tx, caller: _face(tx, board.update(tx, author_of(caller), card_id, change)))


@post("/api/kanban/{card_id:str}/comments", status_code=200, right=Right.BOARD, if_empty="missing_comment")
async def comment(request: ApiRequest, card_id: FromPath[str], data: JSONBody[NewComment]) -> Response[Comment]:
    """Add a comment, as the caller."""

    def command(tx: Transaction, caller: Caller) -> Comment:
        position = request.services.board.comment(tx, author_of(caller), card_id, data.body)
        return Comment(position, caller.user_id.removeprefix(AGENT_PREFIX), data.body, tx.now)

    return await request.commit(command)


@get("/api/kanban", right=Right.BOARD)
async def list_cards(
    request: ApiRequest,
    status: FromQuery[Literal[CardStatus, ""]] = "",
    assignee: OptionalIdInQuery = "",
    q: Annotated[str, QueryParameter(max_length=1000)] = "",
    limit: Limit = MAX_PAGE,
    offset: Offset = 0,
) -> Response[list[Face]]:
    """Cards, newest first. `q` searches titles, bodies and comments."""
    log = request.services.log
    if q:
        await log.catch_views_up()
    faces, total = await log.read(cards.page, Filter(status, assignee, q), limit, offset)
    name_of = await log.read(accounts.names, {face.created_by for face in faces})
    return page_of([replace(face, created_by=name_of[face.created_by]) for face in faces], total)


@get("/api/kanban/{card_id:str}", right=Right.BOARD)
async def card_detail(request: ApiRequest, card_id: FromPath[str]) -> CardDetail:
    """A card with its comments, its latest runs and its latest notices."""
    services = request.services
    dossier = await services.log.consult(partial(dossier_of, card_id=card_id))
    if dossier is None:
        raise NotFound("card_not_found")
    card, comments = dossier.card, dossier.comments
    name_of = await services.log.read(accounts.names, {card.created_by, *(comment.author for comment in comments)})
    runs = await services.log.read(tasks.turns_named, card.runs[-SHOWN_RUNS:]) if card.runs else []
    return CardDetail(
        **asdict(replace(cards.face_of(card), created_by=name_of[card.created_by])),
        comments=[replace(comment, author=name_of[comment.author]) for comment in comments],
        runs=[run_detail(run, services.options) for run in runs if isinstance(run, Run)],
        notices=[_shown(notice, services.board.roster, request.say) for notice in card.notices],
    )


@get("/api/agents", right=Right.BOARD)
async def agents(request: ApiRequest, limit: Limit = MAX_PAGE, offset: Offset = 0) -> Response[list[ShownAgent]]:
    """Each agent, its XMPP link, and how many cards it has."""
    services, shown = request.services, []
    links = read_states(services.tracker.lease.seniors_note)
    roster = list(services.board.roster.agents.values())
    for agent in roster[offset : offset + limit]:
        link, counts = links.get(agent.name, LinkState()), await services.log.read(cards.counts, agent.name)
        figures = (counts["ready"], counts["running"], counts["blocked"])
        shown.append(
            ShownAgent(agent.name, agent.description, agent.external, agent.jid, link.is_up, link.problem, *figures)
        )
    return page_of(shown, len(roster))


def _change(data: NewCard | CardPatch) -> Change:
    fields = {name: getattr(data, name) for name in Change.__struct_fields__}
    return Change(**fields)


def _face(tx: Transaction, card: Card) -> Face:
    account = tx.get(Account, card.created_by) if card.created_by.startswith(accounts.ID_PREFIX) else None
    return replace(cards.face_of(card), created_by=accounts.name_of(card.created_by, account))


def _shown(notice: Notice, roster: Roster, say: Callable[[str], str]) -> ShownNotice:
    """Says why the card waits, when it waits for someone who may never come."""
    agent, waiting_for = roster.agents.get(notice.to), None
    if notice.state != "handled" and notice.type != "card.status_changed":
        if agent is None:
            waiting_for = say("agent_is_gone")
        elif agent.external:
            waiting_for = say("waiting_for_external" if notice.by_dm else "waiting_for_poll")
    return ShownNotice(notice.about, notice.type, notice.to, notice.state, notice.created_at, notice.error, waiting_for)


ROUTES = [create_card, update_card, comment, list_cards, card_detail, agents]
