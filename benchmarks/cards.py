"""Making cards and commenting on them."""

from benchmarks.commands import COLUMNS, Load, compare
from benchmarks.load import catch_up
from benchmarks.rig import DATABASES, SIZES, Rig
from benchmarks.table import heading


def main(rig: Rig) -> None:
    heading("Connections", *COLUMNS)
    for connections in (64, 1):
        for database in DATABASES:
            compare(rig, str(connections), Load("cards.lua", connections, catch_up), database, SIZES)
