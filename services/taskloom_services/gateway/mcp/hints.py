"""Advice in terms of tools. An agent that ran the shell command would act as the local admin."""

import re
from typing import Final

from taskloom.errors import Refusal
from taskloom.lifecycle import Status
from taskloom.link import Json

_TOOL_CALLS: Final = {
    r"claim-next": "next_task()",
    r"claim (\S+)": r'claim_task(task_id="\1")',
    r"list": "list_tasks()",
    r"list --kind project": 'list_tasks(type="project")',
    r"why (\S+)": r'get_task(task_id="\1")',
    r"show (\S+)": r'get_task(task_id="\1", part="fields")',
    r"notes (\S+)": r'get_task(task_id="\1", part="notes")',
    r"approve (\S+)": r'review_task(task_id="\1", action="approve")',
    r"(?:retry|unblock|release|reactivate) (\S+)": r'update_task(task_id="\1", status="pending")',
    r"assign (\S+) --clear": r'update_task(task_id="\1", assignee="")',
    r"add TITLE --project (\S+)": r'create_task(title=TITLE, project="\1")',
}
_QUOTED_COMMAND: Final = re.compile(r"(?<=`)taskloom [^`]+(?=`)")
_FOR_A_MANAGER: Final = (
    "Leave this to a manager: a person, or an agent with a manager's token or started with "
    "`taskloom mcp --role manager`."
)


def as_tool_call(command: str) -> str:
    """The command itself, if no tool does the same."""
    for pattern, call in _TOOL_CALLS.items():
        if match := re.fullmatch(f"taskloom {pattern}", command):
            return match.expand(call)
    return command


def reworded(advice: str) -> str:
    return _QUOTED_COMMAND.sub(lambda command: as_tool_call(command[0]), advice)


def refusal_reply(refusal: Refusal) -> Json:
    reply = {"error": refusal.code, "message": refusal.message, "hint": _hint(refusal)}
    return refusal.details | reply


def _hint(refusal: Refusal) -> str:
    details = refusal.details
    if details.get("required") == "manager" and not details.get("reviewer"):
        return _FOR_A_MANAGER
    if "allowed" not in details:
        return reworded(refusal.hint)
    if details.get("status") == Status.FAILED:
        return reworded(f"Retry it with `taskloom retry {details['task']}`, and then claim it.")
    return f"{reworded(refusal.hint)} update_task(status=…) makes the move that leads to a status."
