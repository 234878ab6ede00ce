"""From a bearer token to a caller. A token only says who; what they may do is read from the account each time."""

import math
import secrets
import time

import jwt
from cachetools import LRUCache
from msgspec import Struct

from domain.access import Caller
from domain.account import ACCESS_SECONDS, Account, ApiToken, Credential, Login, caller_of, token_key
from domain.errors import Unauthenticated
from handlers.accounts.commands import TOKEN_PREFIX, token_hash
from projections import accounts
from store.log import Log
from store.transaction import Transaction

ALGORITHM = "HS256"


class Identity(Struct, frozen=True):
    credential: Credential | None  # None for a trusted local client
    caller: Caller
    expires: float = math.inf

    def confirmed(self, tx: Transaction) -> Caller:
        """The caller as they are under the write lock, so that no command slips in after a revocation."""
        return caller_of(tx.get(Account, self.credential.account), self.credential) if self.credential else self.caller


class Identities:
    def __init__(self, log: Log, secret_key: str) -> None:
        self._log = log
        self._key = jwt.Key.from_secret(secret_key, ALGORITHM)
        self._seen: LRUCache[str, Identity] = LRUCache(10_000)

    def access_token(self, login: Login, user_id: str) -> str:
        now = int(time.time())
        claims = {"sub": user_id, "account": login.account, "login": login.id, "epoch": login.epoch}
        claims |= {"iat": now, "exp": now + ACCESS_SECONDS, "jti": secrets.token_hex(4)}
        return jwt.encode(claims, self._key)

    def forget(self) -> None:
        self._seen.clear()

    def last_seen(self, token: str) -> Identity | None:
        """Possibly out of date: good only for a command, which confirms it."""
        identity = self._seen.get(token)
        return identity if identity and identity.expires > time.time() else None

    async def current(self, token: str) -> Identity:
        known = self.last_seen(token)
        credential, expires = (known.credential, known.expires) if known else await self._read(token)
        assert credential
        try:
            caller = caller_of(await self._log.read(accounts.by_id, credential.account), credential)
        except Unauthenticated:
            self._seen.pop(token, None)
            raise
        identity = self._seen[token] = Identity(credential, caller, expires)
        return identity

    async def recheck(self, identity: Identity) -> Caller:
        """For a connection that stays open. It outlives its token's expiry, but not a revocation."""
        if identity.credential is None:
            return identity.caller
        return caller_of(await self._log.read(accounts.by_id, identity.credential.account), identity.credential)

    async def _read(self, token: str) -> tuple[Credential, float]:
        if token.startswith(TOKEN_PREFIX):
            if account := await self._log.read(accounts.by_key, token_key(token_hash(token))):
                return ApiToken(account.id, token_hash(token)), math.inf
            raise Unauthenticated("invalid_token")
        try:
            required = ["account", "login", "epoch", "exp"]
            claims = jwt.decode(token, self._key, options={"require": required}, leeway=5)
        except jwt.InvalidTokenError:
            raise Unauthenticated("invalid_token") from None
        return Login(claims["account"], claims["login"], claims["epoch"]), claims["exp"]
