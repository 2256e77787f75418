import json
import os
import stat
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from taskloom_services.cli.setup.instructions import BEGIN, END, SECTION
from tests.support.shell import Shell

FILES = {
    "claude-code": (".mcp.json", "CLAUDE.md"),
    "codex": (".codex/config.toml", "AGENTS.md"),
    "cursor": (".cursor/mcp.json", "AGENTS.md"),
    "gemini-cli": (".gemini/settings.json", "GEMINI.md"),
    "opencode": ("opencode.json", "AGENTS.md"),
}
ELSEWHERE = ["TASKLOOM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"]
CLIENT_HOMES = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"]


@pytest.fixture
def shell(tmp_path):
    (tmp_path / ".git").mkdir()
    return Shell(dict.fromkeys(ELSEWHERE + CLIENT_HOMES, "") | {"HOME": str(tmp_path / "home")})


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(name):
    return Path(name).read_bytes().decode()


def files():
    return {
        str(path): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in Path().rglob("*")
        if path.is_file()
    }


def only_adds(before, after):
    remaining = iter(after)
    return all(character in remaining for character in before)


@pytest.mark.parametrize("client", FILES)
async def test_it_writes_two_files_without_the_token_and_then_nothing(shell, client):
    remote = shell.setting(TASKLOOM_URL="https://u:hush@tasks.invalid", TASKLOOM_TOKEN="tl.hush")

    await remote.ok(f"setup {client}")
    first = files()
    again = await remote.json(f"setup {client}")

    configuration, instructions = map(read, FILES[client])
    assert first.keys() == {*FILES[client]}
    assert "https://tasks.invalid" in configuration
    assert "TASKLOOM_TOKEN" in configuration
    assert "hush" not in configuration
    assert instructions == f"{SECTION}\n"
    assert files() == first
    assert [file["changed"] for file in again["files"]] == [False, False]


async def test_the_entry_starts_with_no_path_and_reaches_this_home(shell, stack):
    await shell.setting(TASKLOOM_HOME=str(stack.home)).ok("setup claude")
    entry = json.loads(read(".mcp.json"))["mcpServers"]["taskloom"]
    server = StdioServerParameters(
        command=entry["command"], args=entry["args"], env=entry["env"] | {"PATH": os.devnull}
    )

    async with Client(server) as agent:
        reply = await agent.call_tool("get_context", {})

    assert "claude-1" in reply.content[0].text


@pytest.mark.parametrize(
    ("client", "before"),
    [
        ("opencode", ""),
        ("opencode", "// Nothing yet"),
        ("opencode", '{"mcp":{"é":{"url":"http://a/*b*/,}"}}}'),
        ("opencode", '{\n\t"mcp": {\n\t\t"a": {} // why, "}"\n\t}, /* { */\n}\n'),
        ("opencode", '{ "theme": "dark" // mine\n}'),
        ("gemini-cli", '\ufeff{\r\n    "theme": "dark"\r\n}\r\n'),
        ("gemini-cli", '{\r\n  "a": 1.10,\n  "mcpServers": {}\r\n}'),
        ("codex", '# Mine\nmodel = "o"  # why\n\n[mcp_servers.a]\ncommand="a"\n\n[tui]\nx = 1'),
        ("codex", '\ufeffmodel = "o"\r\n'),
        ("codex", 'mcp_servers = { a = { command = "a" } }\n'),
        ("codex", 'mcp_servers.a.command = "a"\nmodel = "o"\n'),
        ("codex", "[mcp_servers.a]\nx = 1\n[tui]\ny = 2\n[mcp_servers.b]\nx = 3\n"),
    ],
)
async def test_all_that_a_configuration_held_stays(shell, client, before):
    path = write(FILES[client][0], before)
    at_home = shell.setting(TASKLOOM_HOME="state")

    await at_home.ok(f"setup {client}")

    assert only_adds(before, read(path))
    assert "--client" in read(path)
    assert not (await at_home.json(f"setup {client}"))["files"][0]["changed"]


async def test_an_addition_follows_the_files_indentation_and_line_ends(shell):
    write("opencode.jsonc", '{\r\n\t"theme": "dark" // mine\r\n}\r\n')

    await shell.ok("setup opencode --portable")

    text = read("opencode.jsonc")
    assert text.startswith('{\r\n\t"theme": "dark", // mine\r\n\t"mcp": {\r\n\t\t"taskloom": {\r\n')
    assert text.endswith("\r\n\t\t}\r\n\t}\r\n}\r\n")
    assert '"taskloom",' in text


async def test_an_old_entry_is_updated_and_keeps_what_its_owner_added(shell):
    old = '[mcp_servers.taskloom]\ncommand = "old"\ntool_timeout_sec = 90 # slow\nenv = {A = "b"}\n'
    path = write(".codex/config.toml", old)

    await shell.setting(TASKLOOM_HOME="/state").ok("setup codex --role manager")

    entry = tomllib.loads(read(path))["mcp_servers"]["taskloom"]
    assert entry["args"] == ["mcp", "--client", "codex", "--role", "manager"]
    assert entry["env"] == {"A": "b", "TASKLOOM_HOME": "/state"}
    assert "tool_timeout_sec = 90 # slow" in read(path)


async def test_the_section_is_replaced_in_place_through_a_link_and_keeps_the_mode(shell):
    target = write("notes/rules.md", f"# Mine\n\n{BEGIN}\nOld\n{END}\n\nAfter")
    target.chmod(0o640)
    link = target.parents[1] / "CLAUDE.md"
    link.symlink_to(target)

    await shell.ok("setup claude")

    assert link.readlink() == target
    assert read(target) == f"# Mine\n\n{SECTION}\n\nAfter"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("client", "existing"),
    [("claude", "AGENTS.md"), ("opencode", "CLAUDE.md"), ("codex", "AGENTS.override.md")],
)
async def test_the_instructions_that_a_client_reads_now_are_not_hidden(shell, client, existing):
    write(existing, "Mine")

    await shell.ok(f"setup {client}")

    assert [name for name in files() if name.endswith(".md")] == [existing]
    assert read(existing) == f"Mine\n\n{SECTION}\n"


async def test_gemini_gets_the_section_in_the_file_that_its_settings_name(shell):
    write(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')

    await shell.ok("setup gemini")

    assert files().keys() == {".gemini/settings.json", "AGENTS.md"}


async def test_it_writes_at_the_repositorys_root_or_with_user_in_the_home(shell, monkeypatch):
    with monkeypatch.context() as deeper:
        deeper.chdir(write("src/main.py", "").parent)
        await shell.ok("setup cursor")
        await shell.ok("setup codex --user")

    in_home = {"home/.codex/config.toml", "home/.codex/AGENTS.md"}
    assert files().keys() == {"src/main.py", *FILES["cursor"], *in_home}


@pytest.mark.parametrize(
    ("client", "name", "content", "complaint"),
    [
        ("claude", ".mcp.json", '{\n"a": 1\n"b": 2}', ":3: This is not valid JSON"),
        ("claude", ".mcp.json", "[]", ":1: It must hold an object"),
        ("claude", ".mcp.json", '{\n"mcpServers": []}', ":2: `mcpServers` must hold"),
        ("claude", ".mcp.json", "{}".encode("utf-16"), ":1: This is not UTF-8"),
        ("claude", ".mcp.json", '{"mcpServers": {"taskloom": {"url": "x"}}}', ": Its `taskloom`"),
        ("claude", "CLAUDE.md", f"Mine\n{BEGIN}\nMine too\n", ":2: There must be one"),
        ("codex", ".codex/config.toml", "a = 1\nb = \n", ":2: This is not valid TOML"),
    ],
)
async def test_a_file_that_is_not_understood_is_named_and_nothing_changes(
    shell, client, name, content, complaint
):
    write(name, content)
    before = files()

    assert f"{name}{complaint}" in await shell.refused(f"setup {client}")
    assert files() == before
