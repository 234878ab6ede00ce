"""Routes for registering and logging in."""

from typing import Annotated

from litestar import get, post
from litestar.params import JSONBody
from msgspec import Meta, Struct

from api.guard import PUBLIC
from api.request import ApiRequest
from domain.access import Right, Role
from domain.account import Login
from domain.errors import Invalid
from domain.hosts import is_loopback
from handlers.accounts.commands import log_out
from handlers.accounts.logins import Tokens
from handlers.causes import new_action
from projections import accounts
from store.transaction import Transaction

Short = Annotated[str, Meta(max_length=200)]


class Credentials(Struct):
    phone: Short
    password: Short


class Registration(Credentials):
    nickname: Short | None = None


class Refresh(Struct):
    refresh_token: Short


class Me(Struct):
    user_id: str
    role: Role
    phone: str | None
    nickname: str


class LoggedOut(Struct):
    logged_out: bool = True


@post("/api/auth/register", status_code=200, right=PUBLIC)
async def register(request: ApiRequest, data: JSONBody[Registration]) -> Tokens:
    """Make an account with the role `user`, and log in to it."""
    address = _address_of(request)
    throttled = None if is_loopback(address) else address  # the operator's own scripts may make many
    return await request.services.logins.register(data.phone, data.password, (data.nickname or "").strip(), throttled)


@post("/api/auth/login", status_code=200, right=PUBLIC)
async def login(request: ApiRequest, data: JSONBody[Credentials]) -> Tokens:
    """Trade a password for tokens."""
    return await request.services.logins.log_in(data.phone, data.password, _address_of(request))


@post("/api/auth/refresh", status_code=200, right=PUBLIC)
async def refresh(request: ApiRequest, data: JSONBody[Refresh]) -> Tokens:
    """Trade a refresh token for new tokens. The old one works for a minute more."""
    return await request.services.logins.refresh(data.refresh_token)


@post("/api/auth/logout", status_code=200, right=Right.SIGNED_IN)
async def logout(request: ApiRequest) -> LoggedOut:
    """End this login: its access and refresh tokens stop working. Other devices stay logged in."""
    identity = request.user

    def command(tx: Transaction) -> None:
        identity.confirmed(tx)
        if not isinstance(identity.credential, Login):
            raise Invalid("not_a_login")
        log_out(tx, identity.credential)

    await request.services.log.run(command, new_action(identity.caller.actor))
    return LoggedOut()


@get("/api/auth/me", right=Right.SIGNED_IN)
async def me(request: ApiRequest) -> Me:
    """Who the token stands for."""
    caller = request.caller
    account = await request.services.log.read(accounts.by_id, caller.actor)
    return Me(caller.user_id, caller.role, account.phone if account else None, account.nickname if account else "")


def _address_of(request: ApiRequest) -> str:
    return request.client.host if request.client else ""


ROUTES = [register, login, refresh, logout, me]
