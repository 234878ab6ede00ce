"""What every agent's work draws on."""

from urllib.parse import quote

from msgspec import Struct

from domain.card import Card
from domain.events import Blank
from domain.run import QuestionAsked, Run, RunCancelled, RunCompleted, RunFailed
from handlers.kanban.board import Board
from handlers.skills.library import SkillLibrary
from handlers.tasks.recollection import Recollection
from handlers.tasks.runner import files_url
from store.tails import Tails

LINKED_FILES = 10
RECHECK_SECONDS = 5

_STOPS = (RunCompleted, RunFailed, RunCancelled, QuestionAsked, Blank)


class Office(Struct, frozen=True, kw_only=True):
    board: Board
    library: SkillLibrary
    recollection: Recollection
    tails: Tails
    public_url: str

    async def wait_for(self, run_id: str) -> None:
        """Until the run ends or asks something."""
        with self.tails.follow(0, run_id) as tail:
            while not any(isinstance(record.event, _STOPS) for record in await tail.next(RECHECK_SECONDS)):
                pass

    def result_of(self, run: Run) -> str:
        """With a link to each file that the text does not already link to."""
        urls = {name: files_url(self.public_url, run) + quote(name) for name in sorted(run.files)[:LINKED_FILES]}
        return "\n".join([run.report, *(f"{name}: {url}" for name, url in urls.items() if url not in run.report)])

    def url_of(self, card: Card) -> str:
        return f"{self.public_url}/api/kanban/{card.id}"

    def page_of(self, card: Card) -> str:
        """For a person: a browser sends the API no token."""
        return f"{self.public_url}/board?card={card.id}"
