"""Wiring for the board's agents: their XMPP links, and the kinds of work that each one does. One node does it all."""

from functools import partial
from typing import Any

import msgspec

from domain.card import NOTICE, handling, reporting
from domain.session import chatting
from handlers.attempt import Doer, WorkKind
from handlers.kanban.chat import Chat
from handlers.kanban.handler import CardHandler
from handlers.kanban.inbox import Inbox
from handlers.kanban.link_state import state_of
from handlers.kanban.office import Office
from handlers.kanban.post import Notifier, Reporter
from handlers.kanban.roster import Agent
from handlers.kanban.triage import ModelTriager, RuleTriager
from handlers.loops import Chore
from handlers.model.answers import Model
from handlers.outside.xmpp import Link
from store.log import Log

MESSAGES_AT_ONCE = 50
MESSAGE_PATIENCE = 30 * 24 * 3600  # seconds that a message waits for its link


class Agents:
    def __init__(self, log: Log, office: Office, model: Model | None, task_timeout: float) -> None:
        self.work: list[WorkKind[Any]] = []
        self.duties: list[Chore] = []
        self._links: dict[str, Link] = {}  # by agent: the link that its messages depend on
        self._office = office
        self._has_model = model is not None
        roster = office.board.roster
        self.inbox = Inbox(log, roster)
        self._board_link = Link(roster.board, roster.server, on_bounce=self.inbox.on_bounce) if roster.board else None
        if self._board_link:
            self.duties.append(self._board_link.run)
            self._add(NOTICE, Notifier(office, self._board_link))
        triager = ModelTriager(model, roster) if model else RuleTriager(roster)
        for agent in roster.agents.values():
            if not agent.external:
                # Its run has the task timeout, and may queue first.
                timeout = 3 * task_timeout + 600
                self._add(handling(agent.name), CardHandler(agent, office, triager), limit=1, timeout=timeout)
                self._connect(agent)
            elif self._board_link and agent.jid:
                self._links[agent.name] = self._board_link

    def link_states(self) -> str:
        """For this node's heartbeat, so that any node can tell of them."""
        return msgspec.json.encode({name: state_of(link) for name, link in self._links.items()}).decode()

    def _connect(self, agent: Agent) -> None:
        roster, voice = self._office.board.roster, self._board_link
        if agent.login:
            on_message = partial(self.inbox.on_message, agent.name)
            voice = Link(agent.login, roster.server, rooms=roster.rooms, nick=agent.name, on_message=on_message)
            self._links[agent.name] = voice
            self.duties.append(voice.run)
            self._add(chatting(agent.name), Chat(agent, self._office, voice, has_model=self._has_model))
        if voice and roster.owner:
            self._add(reporting(agent.name), Reporter(voice, roster.owner))

    def _add(
        self, name: str, doer: Doer[Any], limit: int = MESSAGES_AT_ONCE, timeout: float = MESSAGE_PATIENCE
    ) -> None:
        self.work.append(WorkKind(name, doer, limit, timeout, is_duty=True))
