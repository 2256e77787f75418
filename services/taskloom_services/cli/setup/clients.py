"""Where each coding agent keeps its MCP servers and instructions, and how it writes an entry."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Final, NamedTuple

from taskloom_services.cli.output import Json
from taskloom_services.cli.setup.launch import Launch


class Files(NamedTuple):
    """Of each kind, the first that exists is used, and else the last is made.

    Making one that the client prefers would hide the one that it reads now.
    """

    configuration: list[Path]
    instructions: list[Path]


class Client(NamedTuple):
    title: str
    servers_key: str
    entry: Callable[[Launch], Json]
    in_repository: Callable[[Path], Files]
    for_user: Callable[[], Files]
    next_step: str


def _under(folder: Path, configuration: str, instructions: str = "") -> Files:
    return Files(
        *([folder / name for name in kind.split()] for kind in (configuration, instructions))
    )


def _folder(variable: str, in_home: str = "") -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)


def _filled(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}


def _environment(launch: Launch, reference: str) -> dict[str, str]:
    return launch.variables | {name: reference.replace("NAME", name) for name in launch.forwarded}


def _program(launch: Launch, **fields: object) -> Json:
    return _filled(command=launch.command[0], args=launch.command[1:], **fields)


CLIENTS: Final[Mapping[str, Client]] = {
    "claude": Client(
        "Claude Code",
        "mcpServers",
        lambda launch: {"type": "stdio"} | _program(launch, env=_environment(launch, "${NAME:-}")),
        lambda root: _under(root, ".mcp.json", "CLAUDE.md .claude/CLAUDE.md AGENTS.md CLAUDE.md"),
        lambda: Files(
            [_folder("CLAUDE_CONFIG_DIR") / ".claude.json"],
            [_folder("CLAUDE_CONFIG_DIR", ".claude") / "CLAUDE.md"],
        ),
        "Start `claude`, and approve the server if it asks.",
    ),
    "codex": Client(
        "Codex",
        "mcp_servers",
        lambda launch: _program(launch, env_vars=launch.forwarded, env=launch.variables),
        lambda root: _under(root, ".codex/config.toml", "AGENTS.override.md AGENTS.md"),
        lambda: _under(
            _folder("CODEX_HOME", ".codex"), "config.toml", "AGENTS.override.md AGENTS.md"
        ),
        "Start `codex`, and trust the folder if it asks.",
    ),
    "cursor": Client(
        "Cursor",
        "mcpServers",
        lambda launch: (
            {"type": "stdio"} | _program(launch, env=_environment(launch, "${env:NAME}"))
        ),
        lambda root: _under(root, ".cursor/mcp.json", "AGENTS.md"),
        lambda: _under(Path.home(), ".cursor/mcp.json"),
        "Restart Cursor, and switch the server on in its MCP settings.",
    ),
    "gemini": Client(
        "Gemini CLI",
        "mcpServers",
        lambda launch: _program(launch, env=_environment(launch, "${NAME}")),
        lambda root: _under(root, ".gemini/settings.json", "GEMINI.md"),
        lambda: _under(_folder("GEMINI_CLI_HOME") / ".gemini", "settings.json", "GEMINI.md"),
        "Start `gemini`, and trust the folder if it asks.",
    ),
    "opencode": Client(
        "opencode",
        "mcp",
        lambda launch: _filled(
            type="local", command=launch.command, environment=_environment(launch, "{env:NAME}")
        ),
        lambda root: _under(root, "opencode.jsonc opencode.json", "AGENTS.md CLAUDE.md AGENTS.md"),
        lambda: _under(
            _folder("XDG_CONFIG_HOME", ".config") / "opencode",
            "opencode.jsonc opencode.json",
            "AGENTS.md",
        ),
        "Start `opencode`.",
    ),
}

ALIASES: Final = {"claude-code": "claude", "gemini-cli": "gemini"}
