"""Outside the log: refresh tokens, by their hashes. They come and go too often to be history."""

from collections.abc import Sequence

from msgspec import Struct

from domain.moments import Moment
from store.database import Database
from store.tables import Index, Table


class RefreshToken(Struct, gc=False):
    hash: str
    account: str
    login: str
    epoch: int
    expires_at: Moment


REFRESH_TOKENS = Table("refresh_tokens", RefreshToken, Index("account"))


def save_refresh_tokens(db: Database, tokens: Sequence[RefreshToken], now: Moment) -> None:
    db.query("DELETE FROM refresh_tokens WHERE account = ? AND expires_at < ?", tokens[0].account, now)
    db.change(REFRESH_TOKENS, tokens)
