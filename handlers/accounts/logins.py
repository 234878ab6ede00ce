"""Registering, logging in and staying in."""

import secrets
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from domain.account import ACCESS_SECONDS, REFRESH_SECONDS, Account, Login, caller_of, phone_key
from domain.errors import Forbidden, Unauthenticated
from domain.moments import shifted
from handlers.accounts import commands, passwords
from handlers.accounts.commands import plain_phone, token_hash
from handlers.accounts.identity import Identities
from handlers.accounts.throttle import LoginThrottle, RegistrationThrottle
from handlers.causes import ANONYMOUS, new_action
from projections import accounts
from store.log import Log
from store.refresh_tokens import REFRESH_TOKENS, RefreshToken, save_refresh_tokens
from store.transaction import Transaction

GRACE_SECONDS = 60  # a phone on a poor connection may never get the reply, and ask again


class Tokens(Struct):
    access_token: str
    refresh_token: str
    user_id: str
    token_type: str = "Bearer"
    expires_in: int = ACCESS_SECONDS


class Logins:
    def __init__(self, log: Log, identities: Identities, *, registration_is_open: bool) -> None:
        self._log = log
        self._identities = identities
        self._registration_is_open = registration_is_open
        self._throttle = LoginThrottle()
        self._registrations = RegistrationThrottle()

    def forget(self) -> None:
        """After an erasure: whose these were can no longer be looked up, so all of them go."""
        self._identities.forget()
        self._throttle = LoginThrottle()

    async def register(self, phone: str, password: str, nickname: str, address: str | None) -> Tokens:
        """With no address, it is not throttled."""
        if not self._registration_is_open:
            raise Forbidden("registration_closed")
        phone = plain_phone(phone)
        if address is not None:
            self._registrations.admit(address)
        async with passwords.turn():
            password_hash = await passwords.hashed(password)

        def decide(tx: Transaction) -> Tokens:
            return self._issue(tx, _new_login(commands.register(tx, phone, nickname, password_hash)))

        return await self._log.run(decide, new_action(ANONYMOUS))

    async def log_in(self, phone: str, password: str, address: str) -> Tokens:
        phone = plain_phone(phone)
        account = await self._log.read(accounts.by_key, phone_key(phone))
        guessed_at = f"{phone}/{account.epoch if account else 0}"  # a new password starts with no failures
        async with passwords.turn():  # before the throttle, so that honest logins in the queue do not fill it
            self._throttle.admit(guessed_at, address)
            if not await passwords.matches(password, account.password_hash if account else None) or not account:
                raise Unauthenticated("wrong_password")
            self._throttle.forgive(guessed_at, address)
        return await self._log.run(lambda tx: self._issue(tx, _new_login(account)), new_action(account.id))

    async def refresh(self, refresh_token: str) -> Tokens:
        old = await self._log.read(REFRESH_TOKENS.get, token_hash(refresh_token))

        def decide(tx: Transaction) -> Tokens:
            if old is None or old.expires_at <= tx.now:
                raise Unauthenticated("invalid_token")
            spent = replace(old, expires_at=min(old.expires_at, shifted(tx.now, GRACE_SECONDS)))
            return self._issue(tx, Login(old.account, old.login, old.epoch), spent)

        return await self._log.run(decide, new_action(ANONYMOUS))

    def _issue(self, tx: Transaction, login: Login, *spent: RefreshToken) -> Tokens:
        user_id = caller_of(tx.get(Account, login.account), login).user_id
        token = secrets.token_urlsafe(32)
        fresh = RefreshToken(token_hash(token), login.account, login.id, login.epoch, shifted(tx.now, REFRESH_SECONDS))
        tx.also_write(partial(save_refresh_tokens, tokens=[fresh, *spent], now=tx.now))
        return Tokens(self._identities.access_token(login, user_id), token, user_id)


def _new_login(account: Account) -> Login:
    return Login(account.id, secrets.token_hex(8), account.epoch)
