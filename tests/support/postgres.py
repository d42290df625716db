"""A PostgreSQL cluster for tests, from the installed binaries, or the server that SAYSO_TEST_DATABASE_URL names."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from storage.db.database import Database

GIVEN = os.environ.get("SAYSO_TEST_DATABASE_URL")
MISSING = "This needs PostgreSQL's initdb and postgres, or a server named by SAYSO_TEST_DATABASE_URL."


def binaries():
    """Debian keeps them off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


class Cluster:
    """On loopback, in a temporary folder. `durable=False` skips fsync, which only a power cut could tell."""

    def __init__(self, *, durable=False):
        self._options = ["-c", f"fsync={'on' if durable else 'off'}", "-c", "max_connections=200"]
        self._process = None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="sayso-pg-"))
        self._user = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"postgresql://sayso@127.0.0.1:{self._port}/postgres"
        initdb = [binaries() / "initdb", "-D", "data", "-U", "sayso", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
        subprocess.run(initdb, cwd=self._folder, check=True, capture_output=True, **self._user)
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        command = [binaries() / "postgres", "-D", "data", "-p", str(self._port), "-h", "127.0.0.1", "-k", ""]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen([*command, *self._options], cwd=self._folder, stderr=log, **self._user)
        deadline = time.monotonic() + 60
        while True:
            try:
                return psycopg.connect(self.url).close()
            except psycopg.OperationalError:
                hopeful = self._process.poll() is None and time.monotonic() < deadline
                assert hopeful, (self._folder / "log").read_text()
                time.sleep(0.02)

    def crash(self):
        """An immediate shutdown: no checkpoint, so the next start recovers as it would after a crash."""
        self._process.send_signal(3)
        self._process.wait()


def execute(url, statement, values=None):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database(server_url, template=None):
    """The URL of a database that exists inside the block."""
    name = f"sayso_test_{secrets.token_hex(6)}"
    execute(server_url, f"CREATE DATABASE {name} TEMPLATE {make_url(template).database if template else 'template0'}")
    try:
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def migrated_template(server_url):
    with new_database(server_url) as url:
        Database(url).close()
        yield url


def forget_dead_workers(url):
    """Put the clock forward for workers that were killed, instead of waiting for their heartbeats to age.

    Call it only while no server is running. On SQLite a death is seen at once.
    """
    if url.startswith("postgres"):
        execute(url, "DELETE FROM procrastinate_workers")
