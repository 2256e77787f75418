"""Running `taskloom` as a user does."""

import asyncio
import json
import shlex
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, Final, Self

from click.testing import CliRunner, Result

from taskloom_services.cli.app import taskloom
from tests.support.environment import CHECKOUT

EXAMPLE_PLAN: Final = CHECKOUT / "examples" / "plan.yaml"

Spawn = Callable[..., Awaitable[Process]]

_UNSET: Final = dict.fromkeys(["TASKLOOM_URL", "TASKLOOM_TOKEN", "TASKLOOM_TASK", "NO_COLOR"])


@dataclass(frozen=True)
class Shell:
    """Runs a command line in this process, which is many times faster than starting one."""

    env: dict[str, str]

    def setting(self, **variables: str) -> Self:
        return replace(self, env=self.env | variables)

    async def run(self, line: str, stdin: str | None = None, *, colour: bool = False) -> Result:
        runner = CliRunner(env={**_UNSET, **self.env}, catch_exceptions=False)
        return await asyncio.to_thread(
            runner.invoke, taskloom, shlex.split(line), input=stdin, color=colour
        )

    async def ok(self, line: str, stdin: str | None = None) -> str:
        result = await self.run(line, stdin)
        assert result.exit_code == 0, result.output
        return result.stdout

    async def json(self, line: str, stdin: str | None = None) -> Any:
        return json.loads(await self.ok(f"--json {line}", stdin))

    async def refused(self, line: str, exit_code: int = 1) -> str:
        result = await self.run(line)
        assert (result.exit_code, result.stdout) == (exit_code, ""), result.output
        return result.stderr
