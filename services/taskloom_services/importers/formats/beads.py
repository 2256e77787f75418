"""The `issues.jsonl` of beads, and what `bd export` and `bd list --json` print."""

from collections.abc import Iterator
from typing import Any, Final

from taskloom.lifecycle import Status
from taskloom_services.importers import values
from taskloom_services.importers.formats.json_lines import read_objects
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.records import put_on_hold, row_from
from taskloom_services.importers.rows import DEPENDENCY, PARENT, Finding, Json, Link, Reason, Row
from taskloom_services.importers.values import take
from taskloom_services.importers.vocabulary import plain

_NOT_WORK: Final = frozenset({"message", "event", "agent", "role", "rig", "memory"})
_LINK_TYPES: Final = {"blocks": DEPENDENCY, "waitsfor": DEPENDENCY, "parentchild": PARENT}


def read(source: Source) -> Iterator[Row]:
    return read_objects(source.document(), _row)


def _row(place: str, record: Json) -> Row:
    issue = {
        name.lower(): value
        for name, value in record.items()
        # Some versions write every unset flag and count.
        if value or name.lower() in ("priority", "id")
    }
    links = [_link(each) for each in values.listed(issue.pop("dependencies", None))]
    if any(link.type == PARENT for link in links):
        issue.pop("parent", None)  # Worked out from the link.
    issue["context_notes"] = values.under_headings(
        {"Design": issue.pop("design", None), "Notes": issue.pop("notes", None)}
    )
    issue_type = plain(values.word(issue.get("_type", "")))
    if issue_type not in _NOT_WORK:
        issue_type = plain(values.word(issue.get("issue_type")))
    row = row_from(place, issue)
    row.links += links
    row.skipped = _not_work(issue, issue_type)
    if row.fields["status"] is Status.PENDING and (reason := _not_ready(row, issue, issue_type)):
        put_on_hold(row, reason)
    return row


def _link(given: Any) -> Link:
    if not isinstance(given, dict):
        return Link(DEPENDENCY, values.word(given))
    named = values.word(take(given, "type") or take(given, "dependency_type") or "blocks")
    target = values.word(take(given, "depends_on_id") or take(given, "id"))
    return Link(_LINK_TYPES.get(plain(named), named.lower()), target)


def _not_work(issue: Json, issue_type: str) -> Finding | None:
    if plain(values.word(issue.get("status"))) == "tombstone":
        return Finding(Reason.TOMBSTONE, "It was deleted.")
    if issue_type in _NOT_WORK:
        return Finding(Reason.NOT_A_TASK, f"Its type is {issue_type}.")
    if issue.get("is_template"):
        return Finding(Reason.NOT_A_TASK, "It is a template.")
    return None


def _not_ready(row: Row, issue: Json, issue_type: str) -> str | None:
    """Why beads hands an open issue to nobody, where no dependency of ours can say so."""
    if issue.get("pinned"):
        return "It was pinned."
    if issue_type == "gate":
        return "It is a gate, which opens on something outside."
    conditions = [link.target for link in row.links if plain(link.type) == "conditionalblocks"]
    return f"It is to run only if {conditions[0]} fails." if conditions else None
