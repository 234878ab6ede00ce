"""The server's own log: a line of JSON for each entry, on stderr."""

import logging
from datetime import UTC, datetime

import msgspec

from domain.moments import moment
from domain.text import storable
from handlers.causes import CORRELATION_ID

_FIELDS = ("stream", "kind", "attempt", "milliseconds")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "at": moment(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname,
            "logger": record.name,
            "message": storable(record.getMessage()),
            "correlation_id": CORRELATION_ID.get(),
        }
        entry |= {name: getattr(record, name) for name in _FIELDS if hasattr(record, name)}
        if record.exc_info:
            entry["error"] = storable(self.formatException(record.exc_info))
        return msgspec.json.encode(entry).decode()


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])  # below that, uvicorn would log a socket's token
    logging.getLogger("handlers").setLevel(logging.INFO)
