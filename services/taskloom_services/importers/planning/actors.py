"""Making sure that no open task waits for somebody who cannot act on it here."""

from taskloom.lifecycle import CLOSED, HELD, Status
from taskloom_services.importers.rows import Reason, Row
from taskloom_services.importers.workspace import Workspace


def fit_actors(row: Row, workspace: Workspace) -> None:
    fields, status = row.fields, row.fields["status"]
    if "assignee" in fields and not row.native:
        fields["assignee"] = fields["assignee"].removeprefix("@").replace(", @", ", ")
    if status in CLOSED and "retry_at" not in fields:
        return
    reviewers = workspace.workers if status is Status.IN_REVIEW else workspace.actors
    _drop_unless(row, "reviewer", reviewers)
    reserved_for = fields.get("assigned_to")
    _drop_unless(row, "assigned_to", workspace.workers)
    if status in HELD:
        _choose_holder(row, workspace)
    elif status in CLOSED or "assignee" not in fields:
        return
    elif fields["assignee"] == reserved_for:
        del fields["assignee"]  # It follows from `assigned_to`.
    elif not row.native:
        _drop_unless(row, "assignee", workspace.workers)
        if "assignee" in fields:
            fields.setdefault("assigned_to", fields.pop("assignee"))


def _drop_unless(row: Row, name: str, able: set[str]) -> None:
    if name in row.fields and row.fields[name] not in able:
        row.change(Reason.ACTOR, f"`{name}` is kept in the metadata: {_unable(row.fields[name])}.")
        row.set_aside(name)


def _choose_holder(row: Row, workspace: Workspace) -> None:
    """Released, work that somebody is in the middle of would be handed out a second time."""
    holder = row.fields.get("assignee")
    if holder not in workspace.workers:
        cause = _unable(holder) if holder else "it names nobody"
        row.change(Reason.ACTOR, f"It is {row.fields['status']}, and held by you: {cause}.")
        row.set_aside("assignee")
        row.fields["assignee"] = workspace.caller


def _unable(name: str) -> str:
    return f"{name[:100]} has no key of their own here"
