"""Which of an agent's requests are permitted without asking anybody."""

import os
import re
import shlex
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from taskloom_services.dispatcher.host.facts import Policy

#: A tool call as the protocol spells it.
ToolCall = dict[str, Any]

SERVER_NAME: Final = "taskloom"

_FILE_KINDS: Final = frozenset({"read", "search", "edit", "delete", "move"})
_PATH_FIELD: Final = re.compile(r"(paths?|file|dir|directory|cwd|source|destination)$", re.I)
#: Words and quotes that leave a shell nothing to chain, redirect, expand or substitute.
_PLAIN_COMMAND: Final = re.compile(r"""(?:[\w@%+=:,./ -]|'[^'\0]*'|"[^"$`\\!\0]*")+""")
#: How Claude Code, Codex, opencode and Gemini CLI name a tool of our MCP server.
_OUR_TOOL: Final = re.compile(
    rf"(mcp__|mcp[._]|Tool: )?{SERVER_NAME}(__|[._/])[a-z_]+|[a-z_]+ \({SERVER_NAME} MCP Server\)"
)


def permits(policy: Policy, worktree: Path, call: ToolCall) -> bool:
    kind, paths = call.get("kind") or "other", list(named_paths(call))
    if not all(confined(worktree, path) for path in paths):
        return False
    if kind == "other":
        return bool(_OUR_TOOL.fullmatch(call.get("name") or call.get("title") or ""))
    if kind == "execute":
        return _permits_command(policy, worktree, paths, command_words(call))
    return kind in _FILE_KINDS and bool(paths)


def confined(worktree: Path, path: str) -> Path | None:
    """Where the path really leads, if that is in the worktree and not git's own."""
    if "\0" in path or path.startswith("~"):
        return None
    real, root = Path(os.path.realpath(worktree / path)), worktree.resolve()
    if not real.is_relative_to(root):
        return None
    # Whoever writes .git chooses what the dispatcher's own git commands run.
    if ".git" in (part.lower() for part in real.relative_to(root).parts):
        return None
    return None if _is_hard_linked(real) else real


def named_paths(call: ToolCall) -> Iterator[str]:
    stack = [("", call.get(part)) for part in ("locations", "content", "rawInput")]
    while stack:
        name, value = stack.pop()
        if isinstance(value, dict):
            stack.extend(value.items())
        elif isinstance(value, list):
            stack.extend((name, each) for each in value)
        elif isinstance(value, str) and value and _PATH_FIELD.search(name):
            yield value


def command_words(call: ToolCall) -> list[str]:
    """None at all, unless it is one simple command."""
    match call.get("rawInput"):
        case {"env": _} | {"environment": _}:
            return []
        case {"command": str(line)}:
            return _split(line)
        case {"command": ["sh" | "bash" | "zsh" | "/bin/bash" | "/bin/zsh", "-c" | "-lc", line]}:
            return _split(str(line))
        case {"command": list(words)}:
            return [str(word) for word in words]
    return []


def _split(line: str) -> list[str]:
    return shlex.split(line) if _PLAIN_COMMAND.fullmatch(line.strip()) else []


def _permits_command(policy: Policy, worktree: Path, folders: list[str], words: list[str]) -> bool:
    listed = [len(allowed) for allowed in policy.commands if words[: len(allowed)] == allowed]
    return bool(listed) and all(
        confined(worktree, str(Path(folder, path)))
        for word in words[max(listed) :]
        for path in _possible_paths(word)
        for folder in {".", *folders}
    )


def _possible_paths(word: str) -> set[str]:
    """A path may also hide in an option, as in `--out=../x` and `-vo../x`."""
    short_options = re.match(r"-[A-Za-z0-9]{1,20}", word)
    glued = range(2, short_options.end() + 1) if short_options else ()
    return {word, *re.split(r"[=,:@]", word), *(word[start:] for start in glued)}


def _is_hard_linked(path: Path) -> bool:
    try:
        facts = path.stat()
    except OSError:
        return False
    return stat.S_ISREG(facts.st_mode) and facts.st_nlink > 1
