import asyncio
import contextlib
import shlex
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator
from pathlib import Path

import pytest

from tests.support import Team
from tests.support.environment import TASKLOOM
from tests.support.shell import Shell, Spawn


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shell(team: Team) -> Shell:
    return Shell(team.env)


@pytest.fixture
async def spawn(team: Team) -> AsyncIterator[Spawn]:
    """Start a real `taskloom` process, which is killed if the test leaves it running."""
    started: list[Process] = []

    async def start(line: str, **variables: str) -> Process:
        process = await asyncio.create_subprocess_exec(
            TASKLOOM,
            *shlex.split(line),
            env=team.env | variables,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
