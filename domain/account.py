"""An account: a registered person, or a name that holds API tokens. Its owner is its user id."""

from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from domain.access import AGENT_PREFIX, Caller, Role
from domain.aggregate import Aggregate
from domain.errors import Unauthenticated
from domain.events import Event
from domain.moments import Moment, shifted

ACCESS_SECONDS = 3600
REFRESH_SECONDS = 30 * 24 * 3600


class Registered(Event, frozen=True, tag="account.registered"):
    phone: str
    nickname: str
    password_hash: str


class RoleGranted(Event, frozen=True, tag="account.role_granted"):
    role: Role


class PasswordReset(Event, frozen=True, tag="account.password_reset"):
    password_hash: str


class LoggedOut(Event, frozen=True, tag="account.logged_out"):
    login: str


class TokenIssued(Event, frozen=True, tag="account.token_issued"):
    token_hash: str
    role: Role


class TokensRevoked(Event, frozen=True, tag="account.tokens_revoked"):
    pass


class Login(Struct, frozen=True, gc=False):
    """What a password buys, on one device. It lasts until a logout or a new password."""

    account: str
    id: str
    epoch: int


class ApiToken(Struct, frozen=True, gc=False):
    account: str
    hash: str


Credential = Login | ApiToken


class Account(Aggregate, frozen=True, kw_only=True):
    kind = "account"

    phone: str | None = None
    nickname: str = ""
    role: Role = "user"
    password_hash: str = ""
    epoch: int = 0  # rises with each new password
    ended_logins: dict[str, Moment] = {}
    tokens: dict[str, Role] = {}

    def evolve(self, event: Event, at: Moment) -> Self:
        match event:
            case Registered(phone, nickname, password_hash):
                return replace(self, phone=phone, nickname=nickname, password_hash=password_hash)
            case RoleGranted(role):
                return replace(self, role=role)
            case PasswordReset(password_hash):
                return replace(self, password_hash=password_hash, epoch=self.epoch + 1, ended_logins={})
            case LoggedOut(login):
                expired = shifted(at, -REFRESH_SECONDS)
                recent = {ended: when for ended, when in self.ended_logins.items() if when > expired}
                return replace(self, ended_logins=recent | {login: at})
            case TokenIssued(token_hash, role):
                return replace(self, tokens=self.tokens | {token_hash: role})
            case TokensRevoked():
                return replace(self, tokens={})
        return self

    def keys(self) -> tuple[str, ...]:
        if self.phone:
            return (phone_key(self.phone), person_key(str(self.owner)))
        return (name_key(str(self.owner)), *map(token_key, self.tokens))


def phone_key(phone: str) -> str:
    return f"phone:{phone}"


def person_key(user_id: str) -> str:
    return f"person:{user_id}"


def name_key(name: str) -> str:
    return f"name:{name}"


def token_key(token_hash: str) -> str:
    return f"token:{token_hash}"


def caller_of(account: Account | None, credential: Credential) -> Caller:
    """Who the credential stands for, as things are now."""
    if account and account.owner:
        if isinstance(credential, Login):
            if credential.epoch == account.epoch and credential.id not in account.ended_logins:
                return Caller(account.id, account.owner, account.role)
        elif role := account.tokens.get(credential.hash):
            return Caller(account.id, AGENT_PREFIX + account.owner if role == "agent" else account.owner, role)
    raise Unauthenticated("invalid_token")
