"""Giving the coding agents that are installed a profile in taskloom.toml."""

import codecs
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import tomlkit
from tomlkit.items import InlineTable

from taskloom_services.cli import output
from taskloom_services.dispatcher.presets import PRESETS


def add_installed_agents(path: Path) -> list[str]:
    """Returns the names of the new profiles. The rest of the file stays as it is."""
    content = path.read_bytes()
    document = tomlkit.parse(content.decode("utf-8-sig"))
    agents = document.get("agents", {})
    if not isinstance(agents, dict):
        return []
    in_use = {each.get("preset") for each in agents.values() if isinstance(each, dict)}
    new = dict(_installed(excluding={*agents, *in_use}))
    if not new:
        return []
    if isinstance(agents, InlineTable):
        agents.update(new)
        text = tomlkit.dumps(document)
    else:
        # Appended: after a dotted `agents.x` key, tomlkit's new table would swallow later keys.
        text = f"{tomlkit.dumps(document).rstrip()}\n\n{tomlkit.dumps({'agents': new})}"
    if b"\r\n" in content:
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    try:
        path.write_bytes(
            text.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")
        )
    except OSError as error:
        raise click.FileError(str(path), error.strerror) from error
    return list(new)


def _installed(excluding: set[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, preset in PRESETS.items():
        if name in excluding:
            continue
        if shutil.which(preset.command[0]):
            yield name, {"preset": name}
        elif shutil.which(preset.product) and shutil.which("npx"):
            yield name, {"preset": name, "command": ["npx", "--yes", preset.package]}
        elif shutil.which(preset.product):
            output.advise(f"To assign tasks to {name}: {preset.install_hint} Then run init again.")
