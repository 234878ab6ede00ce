"""Which streams a person owns, and which streams each chain of causes has touched."""

from hashlib import blake2b

from msgspec import Struct

from domain.events import Event, Record
from store.database import Database
from store.views import View


class Thread(Struct, gc=False):
    key: str  # what leads to the stream, a slash, and the stream
    stream: str


THREADS = View("threads", Thread, version=1)

LED_TO = "SELECT stream FROM threads WHERE key > ? AND key < ?"


@THREADS.from_event(Event)
def _threads(record: Record, event: Event) -> list[Thread]:
    stream = record.stream
    threads = [Thread(f"{record.correlation_id}/{stream}", stream)]
    if record.version == 1 and record.owner is not None:
        threads.append(Thread(f"{owner_lead(record.owner)}/{stream}", stream))
    return threads


def owner_lead(user_id: str) -> str:
    return "o_" + blake2b(user_id.encode(), digest_size=12).hexdigest()


def bounds(lead: str) -> tuple[str, str]:
    return f"{lead}/", f"{lead}0"  # 0 is the character after the slash


def streams_of(db: Database, lead: str) -> list[str]:
    """`lead` is a correlation id, or an `owner_lead`."""
    return [stream for (stream,) in db.query(LED_TO, *bounds(lead))]
