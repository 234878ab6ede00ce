"""Outside the log: which servers are alive, by the database's clock."""

from msgspec import Struct

from store.database import Database
from store.tables import Table


class Heartbeat(Struct, gc=False):
    node: str
    expires: int


NODES = Table("nodes", Heartbeat)


def beat(db: Database, node: str, seconds: float) -> set[str]:
    if not db.is_shared:
        return {node}  # the only server, so whoever else holds a claim is gone
    db.query(f"INSERT INTO nodes VALUES (?, {db.clock} + ?) {NODES.conflict_clause}", node, int(seconds * 1000))
    db.query(f"DELETE FROM nodes WHERE expires < {db.clock}")
    return {heartbeat.node for heartbeat in NODES.select(db)}
