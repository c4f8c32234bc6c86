"""A throwaway PostgreSQL on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    @staticmethod
    def binaries():
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        return next((Path(path).resolve().parent for path in reversed(found) if path), None)

    def __init__(self, durable=False):
        self.port, self._numbers = free_port(), count()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={durable}"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="burble-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "-D", "data", "-U", "burble", "-A", "trust", "-E", "UTF8", "-N", "--no-locale"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", self._options, "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "fast", "-w", "stop")

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "burble", name)
        return f"postgresql://burble@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        command = [self.binaries() / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)


@contextmanager
def pooler_for(url):
    """PgBouncer in transaction mode. Yields the URL that leads through it."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed")
    server, port = urlsplit(url), free_port()
    settings = f"""[databases]
{server.path[1:]} = host=127.0.0.1 port={server.port} user=burble
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
"""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(settings)
        file.flush()
        Path(file.name).chmod(0o644)
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([program, file.name], user=user, stderr=subprocess.PIPE) as pooler:
            next(line for line in pooler.stderr if b"process up" in line)
            try:
                yield url.replace(f":{server.port}/", f":{port}/")
            finally:
                pooler.kill()
