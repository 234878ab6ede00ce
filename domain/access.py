"""Roles, and what each may do. Whatever is not granted here is refused."""

from enum import Enum, auto
from typing import Literal

from msgspec import Struct

from domain.errors import Forbidden

Role = Literal["user", "member", "service", "agent", "auditor", "admin"]

AGENT_PREFIX = "agent:"


class Right(Enum):
    SIGNED_IN = auto()
    TASKS = auto()  # one's own tasks and preferences
    ANY_USER = auto()  # and everyone else's
    OUTWARD_TOOLS = auto()
    STATUS = auto()
    AUDIT = auto()
    BOARD = auto()
    MEMOIR = auto()


_USER = {Right.SIGNED_IN, Right.TASKS, Right.STATUS, Right.MEMOIR}
_RIGHTS: dict[Role, set[Right]] = {
    "user": _USER,
    "member": _USER | {Right.OUTWARD_TOOLS, Right.BOARD},
    "service": {Right.SIGNED_IN, Right.TASKS, Right.ANY_USER, Right.STATUS, Right.OUTWARD_TOOLS, Right.BOARD},
    "agent": {Right.SIGNED_IN, Right.BOARD},
    "auditor": {Right.SIGNED_IN, Right.STATUS, Right.AUDIT},
    "admin": set(Right),
}


class Caller(Struct, frozen=True, gc=False):
    actor: str  # how the log names them: their account's random id
    user_id: str
    role: Role

    def may(self, right: Right) -> bool:
        return right in _RIGHTS[self.role]

    def require(self, right: Right) -> None:
        if not self.may(right):
            raise Forbidden("forbidden", role=self.role)

    def require_access_to(self, user_id: str | None) -> None:
        if user_id != self.user_id and not self.may(Right.ANY_USER):
            raise Forbidden("task_forbidden")

    def require_to_act_for(self, user_id: str) -> None:
        self.require_access_to(user_id)
        if user_id.startswith(AGENT_PREFIX):
            raise Forbidden("reserved_user_id")

    @property
    def oversees(self) -> bool:
        return self.may(Right.ANY_USER) or self.may(Right.AUDIT)


LOCAL_CLIENT = Caller(actor="local", user_id="local", role="service")
