"""Outside the log: which servers are alive, by the database's clock."""

from msgspec import Struct

from store.database import Database
from store.tables import Table


class Heartbeat(Struct, gc=False):
    node: str
    since: int  # a node that loses its lease starts again from here
    expires: int
    note: str  # what it wants the others to know


NODES = Table("nodes", Heartbeat)


def beat(db: Database, node: str, seconds: float, note: str) -> list[Heartbeat]:
    """Gives the living, the longest alive first. With no `seconds`, the node leaves."""
    if not db.is_shared:
        return [Heartbeat(node, 0, 0, note)]  # the only server, so whoever else holds a claim is gone
    db.query(f"DELETE FROM nodes WHERE expires <= {db.clock}")
    renewal = "ON CONFLICT (node) DO UPDATE SET expires = excluded.expires, note = excluded.note"
    db.query(f"INSERT INTO nodes VALUES (?, {db.clock}, {db.clock} + ?, ?) {renewal}", node, int(seconds * 1000), note)
    return NODES.select(db, "ORDER BY since, node")
