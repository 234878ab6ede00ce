"""Updating preferences, each of which is also a file on disk."""

from benchmarks.commands import COLUMNS, Load, compare
from benchmarks.load import catch_up
from benchmarks.rig import DATABASES, SMALL, Rig
from benchmarks.table import heading

USERS = {"1,000": 1000, "All new": 10**9}


def main(rig: Rig) -> None:
    heading("Users", *COLUMNS)
    for label, users in USERS.items():
        for database in DATABASES:
            compare(rig, label, Load("preferences.lua", 64, catch_up, (users,)), database, (SMALL,))
