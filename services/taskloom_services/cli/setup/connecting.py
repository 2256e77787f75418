"""Changing a client's files: both of them, or neither."""

import os
from pathlib import Path

from taskloom_services.cli.output import Json
from taskloom_services.cli.setup import configuration
from taskloom_services.cli.setup.clients import Client, Files
from taskloom_services.cli.setup.instructions import with_section
from taskloom_services.cli.setup.launch import Launch
from taskloom_services.cli.setup.text_file import TextFile


def connect(client: Client, files: Files, launch: Launch) -> list[Json]:
    """Bring the files up to date, and tell for each whether it changed."""
    settings = _load(files.configuration)
    edits = {settings: configuration.with_entry(settings, client.servers_key, client.entry(launch))}
    if files.instructions:
        instructions = _load(_as_configured(files.instructions, configuration.parse(settings)))
        edits[instructions] = with_section(instructions)
    changes = {file: text for file, text in edits.items() if text != file.text}
    for file in changes:
        file.require_writable()
    for file, text in changes.items():
        file.save(text)
    return [{"path": file.name, "changed": file in changes} for file in edits]


def _as_configured(instructions: list[Path], settings: Json) -> list[Path]:
    """Gemini CLI can be told to read another file than its own."""
    match settings:
        case {"context": {"fileName": str(name) | [str(name), *_]}}:
            return [instructions[-1].parent / Path(name).name]
    return instructions


def _load(candidates: list[Path]) -> TextFile:
    return TextFile.load(next(filter(os.path.exists, candidates), candidates[-1]))
