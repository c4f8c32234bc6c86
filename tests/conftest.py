import logging
import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from pydantic import SecretStr

from burble.brain.directory import Directory
from burble.config import Config
from support.homeserver import Synapse
from support.matrix import Network
from support.postgres import Postgres
from support.shell import Shell

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = (
            "failed",
            f"Nothing may be skipped in CI: {report.longrepr}",
        )
    return report


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and every worker must arrive at the same ids."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's own configuration or data."""
    for name in [name for name in os.environ if name.upper().startswith("BURBLE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BURBLE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    yield
    for name in ("burble", "burble_adapters", "burble_plugins"):
        logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def postgres():
    if not Postgres.binaries():
        pytest.skip("PostgreSQL is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    pytest.importorskip("synapse", reason="Synapse installs only on Linux")
    with Synapse(tmp_path_factory.mktemp("synapse")) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    if request.param == "sqlite":
        return None
    return SecretStr(request.getfixturevalue("postgres").new_database())


@pytest.fixture
def config(tmp_path, database_url):
    return Config(data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
async def directory(config):
    async with Directory.open(config) as opened:
        yield opened


@pytest.fixture
async def chat(conversation, database_url):
    """A bot that listens in the lounge, on each database."""
    chat = await conversation(database_url=database_url, replies_per_minute=1000)
    await chat.say("/listen on")
    return chat


@pytest.fixture
def burble(tmp_path):
    """The real command, in a process of its own."""
    with ExitStack() as cleanup:
        yield Shell(tmp_path, cleanup)


@pytest.fixture
async def network(synapse):
    network = Network(synapse)
    yield network
    await network.close()
