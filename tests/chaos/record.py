"""What a run leaves on disk for the checker: a folder of JSON lines for each workspace."""

import dataclasses
from dataclasses import dataclass

from taskloom.wire import from_json, to_json

Rows = list[dict]


@dataclass
class Record:
    workspace: str
    journal: Rows
    """Each `request` that a client sent, with its `actor` and its `reply`."""
    seen: dict[str, list[list]]
    """The fingerprints of the events that each subscriber got."""
    events: Rows
    tasks: Rows
    notes: Rows
    boards: Rows
    """As the projector kept it through the faults, and then as it was rebuilt from the log."""
    sessions: Rows
    """Each start of an agent's program, as the program itself reported it."""

    @classmethod
    def load(cls, folder, workspace):
        place = _place(folder, workspace)
        journal = [row for path in sorted(place.glob("journal/*")) for row in _read(path)]
        seen = {path.stem: _read(path) for path in sorted(place.glob("seen/*"))}
        parts = [field.name for field in dataclasses.fields(cls)][3:]
        return cls(workspace, journal, seen, *(_read(place / f"{part}.jsonl") for part in parts))


def workspaces_in(folder):
    return sorted(path.name for path in (folder / "record").iterdir())


def open_journal(folder, workspace, actor):
    return open_part(folder, workspace, f"journal/{actor}")


def open_part(folder, workspace, part):
    path = _place(folder, workspace) / f"{part}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("ab")


def add_rows(folder, workspace, part, rows):
    with open_part(folder, workspace, part) as file:
        file.writelines(to_json(row) + b"\n" for row in rows)


def fingerprint(event):
    return [event["data"]["seq"], event["source"], event["type"], event["subject"], event["time"]]


def _place(folder, workspace):
    return folder / "record" / workspace


def _read(path):
    with path.open("rb") as lines:
        return [from_json(line) for line in lines]
