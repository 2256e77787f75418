"""Exporting a workspace's tasks."""

from pathlib import Path

import click

from taskloom.errors import InvalidCommand
from taskloom_services.cli import output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines
from taskloom_services.foundation.files import replace_file


@output.command(
    "taskloom export > tasks.jsonl",
    "taskloom export tasks.csv",
    "taskloom export --format markdown ~/vault/Taskloom",
)
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "name",
    type=parameters.choice(["jsonl", "csv", "markdown"]),
    help="The default is csv for a .csv file, markdown for a folder, else jsonl.",
)
def export(path: Path | None, name: str | None) -> None:
    """Write all tasks, links and notes to PATH, or to standard output.

    It shows the workspace at one moment, even while others work. JSON Lines import into another
    workspace with nothing lost, Markdown is a folder for Obsidian, and CSV is for spreadsheets.
    """
    from taskloom_services.importers.exports import records_of, text, vault
    from taskloom_services.importers.workspace import read_snapshot

    path = None if path == Path("-") else path
    name = name or _format_for(path)
    if name == "markdown" and path is None:
        raise click.UsageError("Markdown is a folder of notes: give its path.")
    records = records_of(*read_snapshot(Gateway()))
    as_text = text.as_csv if name == "csv" else text.as_json_lines
    if path is None:
        click.echo(as_text(records).encode(), nl=False)
        return
    try:
        if name == "markdown":
            vault.write_vault(records, path)
        elif path.exists() and not path.is_file():
            path.write_bytes(as_text(records).encode())  # A pipe or a device must not be replaced.
        else:
            replace_file(path, as_text(records), durable=True)
    except OSError as error:
        hint = "Choose another path."
        raise InvalidCommand(f"{path} cannot be written: {error.strerror}.", hint) from None
    notes = sum(len(record.get("notes", ())) for record in records)
    output.show({"format": name, "path": str(path), "tasks": len(records), "notes": notes}, _said)


def _format_for(path: Path | None) -> str:
    if path is not None and path.is_dir():
        return "markdown"
    return "csv" if path is not None and path.suffix.lower() == ".csv" else "jsonl"


def _said(result: Json) -> Lines:
    what = f"{phrases.count(result['tasks'], 'task')} and {phrases.count(result['notes'], 'note')}"
    yield output.success(f"Exported {what} to {result['path']}.")
