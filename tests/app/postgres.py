"""A throwaway PostgreSQL server that listens only on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from tests.tools import need


class Postgres:
    def __init__(self):
        # Not pytest's folder, which only its owner may enter, and whose path is long for a socket.
        initdb, self.pg_ctl = need("initdb"), need("pg_ctl")
        self.folder = Path(tempfile.mkdtemp(prefix="pg-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.numbers = count()
        self._run(initdb, "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")

    def _run(self, *command):
        command = [*command, "-D", self.folder / "data"]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        # An odd time zone shows up any reliance on the server's.
        options = f"-k {self.folder} -c listen_addresses= -c fsync=off -c timezone=Asia/Kathmandu"
        self._run(self.pg_ctl, "start", "-w", "-l", self.folder / "log", "-o", options)

    def stop(self, mode="immediate"):
        self._run(self.pg_ctl, "stop", "-w", "-m", mode)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def fresh(self):
        """The address of a new, empty database."""
        name = f"study{next(self.numbers)}"
        with psycopg.connect(
            host=str(self.folder), user="tests", dbname="postgres", autocommit=True
        ) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql+psycopg://tests@/{name}?host={self.folder}"
