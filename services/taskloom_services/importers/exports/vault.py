"""A folder of Markdown notes that opens in Obsidian."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final

import yaml

from taskloom.errors import InvalidCommand
from taskloom.lifecycle import Kind, Status
from taskloom_services.foundation.markdown import escaped
from taskloom_services.importers.rows import Json
from taskloom_services.importers.values import under_headings

DASHBOARD: Final = "DASHBOARD.md"
NOTES_FOLDER: Final = "Tasks"

_HEADING: Final = "# Tasks exported from Taskloom"
_DUMPER: Final = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LINKS: Final = ("depends_on", "until_settled")
_SECTIONS: Final = {
    Status.IN_REVIEW: "In review",
    Status.FAILED: "Failed",
    Status.IN_PROGRESS: "In progress",
    Status.CLAIMED: "Claimed",
    Status.PENDING: "Pending",
    Status.BLOCKED: "Blocked",
    Status.COMPLETED: "Completed",
    Status.CANCELLED: "Cancelled",
}


def write_vault(records: list[Json], folder: Path) -> None:
    dashboard = folder / DASHBOARD
    is_ours = dashboard.is_file() and dashboard.read_bytes().startswith(_HEADING.encode())
    if not is_ours and (dashboard.exists() or any((folder / NOTES_FOLDER).glob("*"))):
        raise InvalidCommand(
            f"{folder} has a {DASHBOARD} or {NOTES_FOLDER}/ that no export wrote.",
            "Export to another folder. Nothing was written.",
        )
    names = _note_names(records)
    (folder / NOTES_FOLDER).mkdir(parents=True, exist_ok=True)
    # First, so that an interrupted export leaves a folder that the next may write to.
    dashboard.write_text("\n\n".join(_dashboard(records, names)) + "\n", "utf-8")
    for record in records:
        note = folder / NOTES_FOLDER / f"{names[record['id']]}.md"
        note.write_text(_note(record, names), "utf-8")


def _note_names(records: list[Json]) -> dict[str, str]:
    """Obsidian and some file systems ignore case, and ids do not."""
    seen = Counter([Path(DASHBOARD).stem.lower()])
    names = {}
    for task in (record["id"] for record in records):
        seen[task.lower()] += 1
        names[task] = task if seen[task.lower()] == 1 else f"{task} ({seen[task.lower()]})"
    return names


def _note(record: Json, names: Mapping[str, str]) -> str:
    properties = dict(record)
    for name in properties.keys() & _LINKS:
        properties[name] = [f"[[{names[task]}]]" for task in record[name]]
    if "project" in record:
        properties["project"] = f"[[{names[record['project']]}]]"
    box = "x" if record["status"] == Status.COMPLETED else " "
    criteria = (" ".join(each.split()) for each in properties.pop("acceptance_criteria", ()))
    comments = map(_comment, properties.pop("notes", ()))
    body = under_headings(
        {
            "Description": _enclosed(properties.pop("description", "")),
            "Acceptance Criteria": [f"- [{box}] {each}" for each in criteria],
            "Comments": _enclosed("\n\n".join(comments)),
        }
    )
    front = yaml.dump(properties, Dumper=_DUMPER, sort_keys=False, allow_unicode=True)
    return f"---\n{front}---\n\n{body}\n"


def _comment(note: Json) -> str:
    label = f"{note['kind']}, attempt {note['attempt']}" if note["attempt"] else note["kind"]
    return f"### {note['actor']} — {note['created_at']} ({label})\n\n{note['text']}"


def _enclosed(text: str) -> str:
    """So that its own headings and HTML comments are still part of it when it is read back."""
    if not re.search(r"^(## |```|~~~|<!--)", text, re.M):
        return text
    return f"<!-- TEXT:BEGIN -->\n{text}\n<!-- TEXT:END -->"


def _dashboard(records: list[Json], names: Mapping[str, str]) -> Iterator[str]:
    projects: list[str] = []
    by_status: defaultdict[str, list[str]] = defaultdict(list)
    for record in records:
        is_project = record["kind"] == Kind.PROJECT
        facts = [record["status" if is_project else "priority"], record.get("assignee")]
        said = escaped(f"{record['title']} ({', '.join(filter(None, facts))})")
        section = projects if is_project else by_status[record["status"]]
        section.append(f"- [[{names[record['id']]}]] {said}")
    yield _HEADING
    counts = (f"| {status} | {len(by_status[status])} |" for status in Status)
    yield "\n".join(["| Status | Tasks |", "|---|---|", *counts])
    lists = {heading: by_status[status] for status, heading in _SECTIONS.items()}
    yield under_headings({"Projects": projects, **lists})
