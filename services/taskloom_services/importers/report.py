"""The account of an import: every row and link, with what became of it and why."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from taskloom.lifecycle import Kind, Status
from taskloom_services.importers.planning import Plan
from taskloom_services.importers.rows import Finding, Json, Link, Reason, Row


class Outcome(StrEnum):
    IMPORTED = "imported"
    CHANGED = "changed"
    """Imported, but not exactly as it was."""
    SKIPPED = "skipped"


def account_for(plan: Plan) -> Json:
    rows = [_row(row) for row in plan.rows]
    links = [_link(row, link) for row in plan.rows for link in row.links]
    new = [row.fields for row in plan.steps if not row.existing]
    statuses = Counter(fields["status"] for fields in new)
    return {
        "counts": {
            "rows": _tally(rows),
            "links": _tally(links),
            "notes": sum(len(row.notes) for row in plan.steps),
            "projects": sum(fields["kind"] == Kind.PROJECT for fields in new),
            "statuses": {status.value: statuses[status] for status in Status},
        },
        "rolled_up": {project: status.value for project, status in plan.rolled_up.items()},
        "rows": rows,
        "links": links,
    }


def _row(row: Row) -> Json:
    findings = [row.skipped] if row.skipped else row.changes
    outcome = Outcome.SKIPPED if row.skipped else Outcome.CHANGED if findings else Outcome.IMPORTED
    return {"place": row.place, "task": row.id or None, **_verdict(outcome, findings)}


def _link(row: Row, link: Link) -> Json:
    if link.dropped is None:
        verdict = _verdict(Outcome.IMPORTED, [])
    else:
        is_kept = link.dropped.reason is Reason.OTHER_TYPE
        verdict = _verdict(Outcome.CHANGED if is_kept else Outcome.SKIPPED, [link.dropped])
    return {"place": row.place, "task": row.id, "type": link.type, "target": link.target, **verdict}


def _verdict(outcome: Outcome, findings: Iterable[Finding]) -> Json:
    why = [{"reason": reason.value, "detail": detail} for reason, detail in findings]
    return {"outcome": outcome.value, "why": why}


def _tally(entries: list[Json]) -> Json:
    outcomes = Counter(entry["outcome"] for entry in entries)
    return {"total": len(entries), **{outcome.value: outcomes[outcome] for outcome in Outcome}}
