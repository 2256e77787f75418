"""The command line."""

import asyncio
import contextlib
import json
import shlex
from asyncio.subprocess import PIPE

from taskloom import Refusal
from tests.interfaces.adapter import Requests
from tests.support.environment import TASKLOOM
from tests.support.shell import Shell

COMMANDS = {"task.create": "add", "task.get": "show", "task.claim_next": "claim-next"}

_this_process = asyncio.Lock()


class Cli(Requests):
    def __init__(self, env):
        self._env = env

    async def request(self, name, **fields):
        if name == "project.create":
            return await self._run(["plan", "-"], json.dumps(fields))
        words = [COMMANDS.get(name, name.removeprefix("task."))]
        for field, value in fields.items():
            words += _words(field, value)
        return await self._run(words)

    async def _run(self, words, stdin=""):
        """In this process, which is quick but runs one command at a time. Racers get their own."""
        if _this_process.locked():
            process = await asyncio.create_subprocess_exec(
                TASKLOOM, "--json", *words, env=self._env, stdin=PIPE, stdout=PIPE
            )
            output, _ = await process.communicate(stdin.encode())
            status = process.returncode
        else:
            async with _this_process:
                result = await Shell(self._env).run(shlex.join(["--json", *words]), stdin)
            output, status = result.stdout, result.exit_code
        answer = json.loads(output)
        assert status == (1 if "error" in answer else 0)
        if status:
            raise Refusal.from_wire(answer["error"])
        return answer


def _words(field, value):
    option = "--" + field.replace("_", "-")
    if field in ("task", "title"):
        return [value]
    if value is True:
        return [option]
    return [option, ",".join(value) if isinstance(value, list) else str(value)]


@contextlib.asynccontextmanager
async def through_cli(stack, token):
    yield Cli(stack.env | {"TASKLOOM_URL": stack.url, "TASKLOOM_TOKEN": token})
