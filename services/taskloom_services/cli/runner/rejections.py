"""Finding the tasks that came back from review to this actor, with no command left to fix them."""

from collections.abc import Callable
from typing import Final

from taskloom import rework
from taskloom.client import Client
from taskloom.options import Pool
from taskloom.task import Task

REJECTED: Final = "task.rejected"


async def requeue(
    client: Client, actor: str, pool: Pool, is_running_here: Callable[[str], bool]
) -> None:
    """Make them ready. The claim that follows decides which `work` runs each."""
    for task in await rework.in_progress(client, actor, pool):
        if not is_running_here(task.id) and await _was_rejected(client, task):
            await rework.requeue(client, task)


async def _was_rejected(client: Client, task: Task) -> bool:
    """Only in this attempt: a later one than the rejected is being run by another `work`."""
    page = await client.list_events(task=task.id, event_type=REJECTED)
    return any(event.data["attempt"] == task.attempt for event in page.events)
