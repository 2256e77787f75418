"""Keys, workspaces and settings."""

import stat
import tomllib
from pathlib import Path

from taskloom.connection import token_file
from tests.support import Stack
from tests.support.shell import Shell


async def test_a_key_works_until_it_is_revoked(shell: Shell) -> None:
    made = await shell.json("key create grace --role manager --human")
    grace = shell.setting(TASKLOOM_TOKEN=made["token"])

    assert "grace (human)" in await grace.ok("whoami")
    assert "grace" in await shell.ok("actors")
    assert made["key"] in await shell.ok("key list")

    await shell.ok(f"key revoke {made['key']}")
    assert "revoked" in await grace.refused("whoami")


async def test_settings_are_shown_and_changed(shell: Shell) -> None:
    await shell.ok("config dependency_until settled")

    assert await shell.ok("config dependency_until") == "settled\n"
    assert "retry_backoff_seconds" in await shell.refused("config colour blue")
    assert await shell.json("dead-letters") == {"dead_letters": []}


async def test_a_new_workspace_keeps_its_token_private(stack: Stack) -> None:
    made = await Shell(stack.env).json("workspace create cli-shop")

    saved = token_file(stack.home, "cli-shop")
    assert saved.read_text().strip() == made["token"]
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


async def test_init_extends_the_config_once_and_commands_follow_it(
    stack: Stack, tmp_path: Path
) -> None:
    local, config = Shell(stack.env).setting(PATH=""), tmp_path / "taskloom.toml"
    config.write_text('[agents.fixer]\nruntime = "process"\n')

    assert (await local.json("init cli-repo"))["created"]
    assert not (await local.json("init"))["created"]

    expected = {"workspace": "cli-repo", "agents": {"fixer": {"runtime": "process"}}}
    assert tomllib.loads(config.read_text()) == expected
    assert (await local.json("whoami"))["workspace"] == "cli-repo"
    assert "already names" in await local.refused("init another")
    assert (await local.json("workspace create cli-sibling"))["workspace"] == "cli-sibling"
