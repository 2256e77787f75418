"""What a session is told."""

import textwrap
from collections.abc import Iterable
from typing import Final

from taskloom import Client, Task
from taskloom.launch import Delivery, DeliveryKind, Launch
from taskloom.results import Note
from taskloom_services.dispatcher.git import own_changes
from taskloom_services.dispatcher.workplace import Workplace

_CLAIM: Final = "Claim {id} with the taskloom tool `claim_task`, before anything else."
_REPORT: Final = (
    "When you are done, call `complete_task` for {id} with a summary, or with status `failed` if "
    "it cannot be done. To ask a question, call `update_task` with status `blocked` and the "
    "question as `log_entry`. After either call, end your turn: you will be prompted again if "
    "there is more to do."
)
_WORK: Final = (
    "You are {agent}, and this session is for the task below. Work only in this folder, which is "
    "the task's own git worktree. What you leave in it is committed for you."
)
_REVIEW: Final = (
    "You are {agent}, and this session is for reviewing the task below. This folder holds the "
    "submitted work, and nothing that you change in it is kept."
)
_VERDICT: Final = (
    "Call the taskloom tool `review_task` for {id}: `approve`, or `reject` with feedback that says "
    "what to fix. Then end your turn."
)
_NEWS: Final = {
    DeliveryKind.FEEDBACK: "Your work on {id} was rejected. You still hold the task: fix it.",
    DeliveryKind.RESUME: "{id} is no longer blocked, and this folder has its dependencies' work.",
    DeliveryKind.MERGE: "{id} has a new dependency, whose work is now in this folder. Go on.",
    DeliveryKind.REMINDER: "You ended your turn without reporting on {id}.",
}


async def prompt_for(place: Workplace, delivery: Delivery) -> str:
    launch, loom = place.docket.launch, place.docket.loom
    # A `process` program remembers nothing, and its host claims and reports for it.
    converses = launch.runtime != "process"
    # The launch may be newer than the delivery, and already count it as told.
    if converses and launch.told and delivery.kind is not DeliveryKind.FIRST:
        opening, body = _NEWS[delivery.kind], await _notes_since(loom, launch, delivery)
    else:
        brief = await loom.brief(launch.task)
        opening, body = _REVIEW if place.reviews else _WORK, [brief.text.rstrip()]
        if place.reviews:
            body += await _submission(place, brief.task)
    if place.conflict:
        body += ["## A conflict to resolve", place.conflict]
    if converses:
        duties = [_VERDICT] if place.reviews else [_REPORT] if launch.claimed else [_CLAIM, _REPORT]
        body.insert(0, " ".join([opening, *duties]).format(id=launch.task, agent=launch.agent))
    return "\n\n".join(body) + "\n"


async def _notes_since(loom: Client, launch: Launch, delivery: Delivery) -> list[str]:
    notes: list[Note] = []
    after, more = launch.told, True
    while more and after < delivery.up_to:
        page = await loom.list_notes(launch.task, after=after)
        notes += page.notes
        after, more = notes[-1].seq if notes else after, page.more
    return [
        f"{note.actor} ({note.kind}):\n{_quoted(note.text)}"
        for note in notes
        if note.seq <= delivery.up_to and note.actor != launch.agent
    ]


async def _submission(place: Workplace, task: Task) -> Iterable[str]:
    handover = task.handover
    if task.dispatch is None or handover is None or handover.commit is None:
        return ["## The work", "It was done without a session, so no commit is recorded."]
    repository, branch = await place.repository(), await place.branch()
    changes = await own_changes(repository, branch, handover.commit, place.remote)
    usage = task.dispatch.usage
    tokens = usage.input_tokens + usage.output_tokens
    parts = [
        "## The work",
        f"Commit {handover.commit}. So far: {tokens:,} tokens, ${usage.cost:.2f}.",
    ]
    if handover.check:
        parts += [f"## The check {handover.check.state}", _quoted(handover.check.output)]
    parts += ["## The changes", _quoted(changes.stat), _quoted(changes.patch)]
    return [*parts, "The rest of the changes is cut off."] if changes.truncated else parts


def _quoted(text: str) -> str:
    return textwrap.indent(text, "> ", lambda _: True)
