"""How a task's launches and the work that they handed in read."""

from collections.abc import Sequence
from typing import Final

from taskloom_services.cli import layout, phrases
from taskloom_services.cli.output import Json, Lines, dim

CHECK_LINES_SHOWN: Final = 20


def of(task: Json) -> list[Json]:
    return list(task["dispatch"]["launches"]) if task["dispatch"] else []


def facts(task: Json) -> dict[str, str | None]:
    if not (dispatch := task["dispatch"]):
        return {}
    handover, replacement = dispatch["handover"] or {}, dispatch["replacement"]
    working = (each for each in of(task) if each["state"] == "running" and each["branch"])
    return {
        "Goes to": replacement and (replacement["actor"] or "nobody"),
        "Worktree": next((each["worktree"] for each in working), None),
        "Branch": handover.get("branch"),
        "Commit": (handover["commit"] or "not recorded yet") if handover else None,
        "Spent": phrases.usage(dispatch["usage"]),
    }


def sections(task: Json) -> Lines:
    if not (dispatch := task["dispatch"]):
        return
    if alert := dispatch["alert"]:
        yield from layout.section("Needs attention", phrases.causes([alert]))
    requests = (
        (asked["id"], asked["text"])
        for launch in of(task)
        for asked in launch["permissions"]
        if asked["allowed"] is None
    )
    yield from layout.section("Asks for permission", layout.table(requests, indent="  "))
    yield from layout.section("Launches", layout.table(map(_row, of(task)), indent="  "))
    if check := (dispatch["handover"] or {}).get("check"):
        yield from layout.section(f"Check {check['state']}", _end_of(check["output"]))


def how_to_launch_again(task: Json) -> Lines:
    if agents := [each["agent"] for each in of(task) if each["purpose"] == "work"]:
        yield "  It is back in the pool, so no session starts. To launch one:"
        yield "    " + phrases.to_run(f"taskloom assign {task['id']} {agents[-1]}")


def _row(launch: Json) -> Sequence[str]:
    state = launch["state"]
    if launch["abandoned"]:
        state = "abandoned"
    elif state == "running" and launch["rests"]:
        state = "resting"
    return (
        launch["id"],
        launch["agent"],
        launch["purpose"],
        phrases.coloured(state),
        dim(phrases.relative(launch["created_at"])),
        phrases.usage(launch["usage"]),
        launch["error"] or launch["ending"] or "",
    )


def _end_of(output: str) -> Lines:
    lines = output.strip().splitlines() or ["No output."]
    if len(lines) > CHECK_LINES_SHOWN:
        yield dim(f"  The last {CHECK_LINES_SHOWN} lines. With --json you get more.")
    yield from layout.prose("\n".join(lines[-CHECK_LINES_SHOWN:]))
