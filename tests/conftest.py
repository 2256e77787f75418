"""Fixtures for tests against real servers."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from taskloom import Client
from taskloom_services.local import SERVICES
from tests.support import Servers, Stack, StackFactory, Team
from tests.support.model import MockModel
from tests.support.node import install_node_tools
from tests.support.opencode import Opencode

#: Each has a Postgres, a NATS and the services to itself.
WORKERS_MAX = 8


def pytest_configure() -> None:
    # Many images set it, and each process that a test starts would compile Taskloom anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_auto_num_workers() -> int:
    """More than there are cores, as a test spends much of its time waiting for its servers."""
    return min((os.cpu_count() or 1) + 1, WORKERS_MAX)


@pytest.fixture(scope="session")
async def servers(tmp_path_factory: pytest.TempPathFactory) -> AsyncIterator[Servers]:
    async with Servers.running(tmp_path_factory.mktemp("servers")) as running:
        yield running


@pytest.fixture(scope="session")
async def stack(servers: Servers, tmp_path_factory: pytest.TempPathFactory) -> AsyncIterator[Stack]:
    """Every service, laid out as under `taskloom up`. Tests share it, so stop nothing in it."""
    async with Stack.open(servers, tmp_path_factory.mktemp("home")) as shared:
        others = (name for name in SERVICES if name != "writer")
        await asyncio.gather(shared.start("writer"), shared.start_process("services", *others))
        yield shared
        # Services recover from their own faults, which would otherwise hide them from the tests.
        for name in ("writer", "services"):
            assert "[error" not in shared.log(name), shared.log(name)[-5000:]


@pytest.fixture
async def own_stack(
    servers: Servers, tmp_path_factory: pytest.TempPathFactory
) -> AsyncIterator[StackFactory]:
    """`await own_stack()` runs every service, and `await own_stack("writer")` only that one."""
    async with AsyncExitStack() as stacks:

        async def make(*services: str, **settings: object) -> Stack:
            home = tmp_path_factory.mktemp("home")
            private = await stacks.enter_async_context(Stack.open(servers, home, **settings))
            await private.start(*services or SERVICES)
            return private

        yield make


@pytest.fixture
async def team(stack: Stack) -> AsyncIterator[Team]:
    async with stack.team() as fresh:
        yield fresh


@pytest.fixture
def loom(team: Team) -> Client:
    return team.admin


@pytest.fixture(scope="session")
async def node_tools() -> Path:
    """The folder of `node` and the programs of tests/node. Put it first on PATH to run them."""
    return await install_node_tools()


@pytest.fixture
def opencode(node_tools: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Opencode]:
    """A real agent. Set `opencode.model.plan`, and use `opencode.profile` as its table."""
    with MockModel().serving() as model:
        yield Opencode(model, node_tools, tmp_path_factory.mktemp("opencode"))
