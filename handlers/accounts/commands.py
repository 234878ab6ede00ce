"""What can be done to accounts."""

import re
import secrets
import unicodedata
from hashlib import sha256

from domain.access import Role
from domain.account import (
    Account,
    LoggedOut,
    Login,
    PasswordReset,
    Registered,
    RoleGranted,
    TokenIssued,
    TokensRevoked,
    name_key,
    phone_key,
)
from domain.errors import Conflict, Invalid, NotFound
from store.transaction import Transaction

TOKEN_PREFIX = "ibb_"


def register(tx: Transaction, phone: str, nickname: str, password_hash: str) -> Account:
    if tx.find(Account, phone_key(phone)):
        raise Conflict("phone_taken")
    # The user id is not the stream's id, because a stream's id outlives its erasure.
    account = Account(id=tx.new_id("account"), owner=f"u_{secrets.token_hex(8)}")
    return tx.append(account, [Registered(phone, nickname, password_hash)])


def grant(tx: Transaction, phone: str, role: Role) -> Account:
    return tx.append(_registered(tx, phone), [RoleGranted(role)])


def reset_password(tx: Transaction, phone: str, password_hash: str) -> Account:
    return tx.append(_registered(tx, phone), [PasswordReset(password_hash)])


def log_out(tx: Transaction, login: Login) -> None:
    if account := tx.get(Account, login.account):
        tx.append(account, [LoggedOut(login.id)])


def issue_token(tx: Transaction, name: str, role: Role) -> str:
    """The name's earlier tokens go on working, so that a client can change over before they are revoked."""
    if not re.fullmatch(r"\w[\w.@+-]{0,63}", name):
        raise Invalid("bad_token_name")
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    account = tx.find(Account, name_key(name)) or Account(id=tx.new_id("account"), owner=name)
    tx.append(account, [TokenIssued(token_hash(token), role)])
    return token


def revoke_tokens(tx: Transaction, name: str) -> int:
    account = tx.find(Account, name_key(name))
    if account is None:
        raise NotFound("token_not_found", name=name)
    tx.append(account, [TokensRevoked()] if account.tokens else [])
    return len(account.tokens)


def token_hash(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def plain_phone(typed: str) -> str:
    """One number, however it was typed: full-width digits, spaces, dashes, or China's code before a mobile number."""
    phone = re.sub(r"[\s()-]", "", unicodedata.normalize("NFKC", typed))
    if not re.fullmatch(r"\+?[0-9]{5,20}", phone):
        raise Invalid("bad_phone")
    return re.sub(r"^(?:\+|00)86(?=1[0-9]{10}$)", "", phone)


def _registered(tx: Transaction, phone: str) -> Account:
    account = tx.find(Account, phone_key(plain_phone(phone)))
    if account is None:
        raise NotFound("account_not_found")
    return account
