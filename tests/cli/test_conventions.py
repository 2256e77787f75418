"""What holds for every command."""

import json
import os
import re
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import click
import pytest

from taskloom import Client, Role
from taskloom.messages import COMMANDS
from taskloom.tokens import Token
from taskloom_services.cli import layout
from taskloom_services.cli.app import taskloom
from taskloom_services.local.ports import free_port
from tests.support import Team
from tests.support.environment import TASKLOOM
from tests.support.shell import Shell, Spawn

ROOT = click.Context(taskloom)
HEAVY = {"asyncio", "faststream", "httpx", "msgspec", "nats", "pydantic", "rich", "yaml"}
SOME_TOKEN = Token.generate("default").text


async def test_the_help_lists_every_command_and_each_has_its_own() -> None:
    overview = await Shell({}).ok("--help")

    for name in taskloom.list_commands(ROOT):
        assert re.search(rf"^  {name}  +\w", overview, re.MULTILINE)
        assert "--json" in await Shell({}).ok(f"{name} --help")


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, model in COMMANDS.models.items()
        # Those that list many tasks come from a file, through `import` and `plan`.
        if name.startswith("task.")
        and model.role is not Role.SYSTEM
        and "tasks" not in model.model_fields
    ],
)
def test_every_field_of_a_task_command_has_an_option(name: str) -> None:
    verb = name.removeprefix("task.").replace("_", "-").replace("create", "add")
    command = taskloom.get_command(ROOT, verb)

    assert command is not None
    fields = COMMANDS.models[name].model_fields.keys() - {"id", "type", "deadline", "sparse"}
    assert fields <= {parameter.name for parameter in command.params}


async def test_json_goes_before_or_after_the_verb(shell: Shell) -> None:
    before = json.loads(await shell.ok("--json add First"))
    after = json.loads(await shell.ok("add Second --json"))

    assert (before["task"]["id"], after["task"]["id"]) == ("T-1", "T-2")


async def test_a_refusal_exits_1_with_its_hint_and_with_json_its_error(shell: Shell) -> None:
    assert "taskloom list" in await shell.refused("show nope")

    result = await shell.run("show nope --json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["error"]["code"] == "TASK_NOT_FOUND"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("lst", "'list'"),
        ("fail T-1", "--reason"),
        ("fail T-1 a --reason b", "once"),
        ("assign T-1", "--clear"),
        ("update T-1", "what to change"),
        ("add A --due someday", "+2d"),
        ("add A --metadata nope", "JSON"),
        ("list --status finished", "completed"),
        ("work -- no-such-program", "no-such-program"),
    ],
)
async def test_wrong_usage_exits_2_and_says_what_is_right(line: str, advice: str) -> None:
    assert advice in await Shell({}).refused(line, exit_code=2)


async def test_no_server_exits_3(tmp_path: Path) -> None:
    alone = Shell({"TASKLOOM_HOME": str(tmp_path)})
    remote = alone.setting(
        TASKLOOM_URL=f"http://127.0.0.1:{free_port()}", TASKLOOM_TOKEN=SOME_TOKEN
    )

    assert "taskloom up" in await alone.refused("list", exit_code=3)
    assert "No Taskloom server answers" in await remote.refused("list", exit_code=3)
    assert "HTTP" in await remote.setting(TASKLOOM_URL="nonsense").refused("list", exit_code=3)


async def test_a_command_whose_connection_breaks_is_resent_with_the_same_id() -> None:
    ids: list[str] = []

    class HangsUpOnce(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            ids.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["id"])
            if len(ids) > 1:
                self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"ok": true, "result": {"task": 1}}')

    with HTTPServer(("127.0.0.1", 0), HangsUpOnce) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            result = await Shell({"TASKLOOM_URL": url, "TASKLOOM_TOKEN": SOME_TOKEN}).json("add A")
        finally:
            server.shutdown()

    assert result == {"task": 1}
    assert ids == [ids[0], ids[0]]


@pytest.mark.parametrize("line", ["add Another", "list", "show T-1", "board", "--help"])
async def test_one_shot_commands_import_nothing_heavy(
    line: str, loom: Client, spawn: Spawn
) -> None:
    await loom.create("A task")

    process = await spawn(line, PYTHONPROFILEIMPORTTIME="1")
    _, profile = await process.communicate()

    imported = {row.rpartition("|")[2].strip() for row in profile.decode().splitlines()}
    assert process.returncode == 0
    assert "click" in imported
    assert not imported & HEAVY


async def test_what_users_wrote_cannot_control_the_terminal(shell: Shell, loom: Client) -> None:
    hostile = "[red]A\x1b[2J\x1b]0;owned\x07\x9b\rB"
    await loom.create(hostile, description=hostile, tags=[hostile])
    await loom.block("T-1", hostile)
    plain = shell.setting(NO_COLOR="1")

    for line in ("list", "show T-1", "why T-1", "brief T-1", "notes T-1", "events", "board"):
        shown = (await shell.run(line, colour=True)).stdout
        assert "[red]A" in shown
        assert not re.search(r"\x1b(?!\[[0-9;]*m)|[\x07\x9b\r]", shown), line
        assert "\x1b" not in (await plain.run(line, colour=True)).stdout
    assert (await shell.json("show T-1"))["task"]["title"] == hostile


def test_a_table_is_cut_to_a_terminal_and_never_in_a_pipe(monkeypatch: pytest.MonkeyPatch) -> None:
    rows = [("T-1", "", "漢字" * 30), ("T-22", "", "two\nlines")]
    monkeypatch.setenv("COLUMNS", "31")
    assert list(layout.table(rows)) == [f"T-1   {'漢字' * 30}", "T-22  two lines"]

    monkeypatch.setattr(layout, "on_terminal", lambda: True)
    assert list(layout.table(rows)) == [f"T-1   {'漢字' * 6}…", "T-22  two lines"]


def test_a_closed_pipe_ends_a_command_quietly(team: Team) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        ended = subprocess.run(
            [TASKLOOM, "whoami"], env=team.env, stdout=closed, stderr=subprocess.PIPE
        )

    assert ended.stderr == b""


async def test_watch_replays_then_follows_and_ends_quietly_on_ctrl_c(
    loom: Client, spawn: Spawn
) -> None:
    await loom.create("Before")
    watch = await spawn("watch --after 0 --type created --json")
    assert watch.stdout is not None

    assert json.loads(await watch.stdout.readline())["data"]["title"] == "Before"
    await loom.note("T-1", "Filtered out")
    await loom.create("After")
    assert json.loads(await watch.stdout.readline())["data"]["title"] == "After"

    watch.send_signal(signal.SIGINT)
    assert await watch.communicate() == (b"", b"")
    assert watch.returncode == 130


async def test_completion_offers_the_tasks_that_a_verb_applies_to(
    shell: Shell, loom: Client, spawn: Spawn
) -> None:
    for task in ("login", "logout", "other"):
        await loom.create("A task", task=task)
    await loom.cancel("logout")

    asked = await spawn(
        "", _TASKLOOM_COMPLETE="bash_complete", COMP_WORDS="taskloom claim lo", COMP_CWORD="2"
    )

    assert (await asked.communicate())[0] == b"plain,login\n"
    assert "_TASKLOOM_COMPLETE" in await shell.ok("completion zsh")
