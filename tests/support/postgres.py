"""A throwaway PostgreSQL cluster on a free port."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import free_port, require


class Postgres:
    def __init__(self, *, durable=False, standby_of=None):
        programs = subprocess.check_output([require("pg_config"), "--bindir"], text=True).strip()
        self.programs = Path(require(f"{programs}/initdb")).parent
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="ibbot-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.options = (
            f"-c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync={'on' if durable else 'off'}"
        )
        if standby_of:
            self.run("pg_basebackup", "-D", "data", "-d", standby_of.url(), "-R", "--no-sync", "-c", "fast")
        else:
            self.run("initdb", "-D", "data", "-U", "ibbot", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(check=False)
        shutil.rmtree(self.folder)

    def start(self):
        self.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", f"-p {self.port} {self.options}")

    def stop(self, check=True):
        """As a crash would."""
        self.run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate", check=check)

    def run(self, program, *arguments, check=True):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=check, stdout=subprocess.DEVNULL)

    def url(self, name="postgres"):
        return f"postgresql://ibbot@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)
