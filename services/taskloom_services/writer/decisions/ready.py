"""Choosing the best ready tasks."""

import heapq
from typing import Final

from taskloom_services.writer.decisions.missing import Missing, Pool, ReadyTasks
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions.guards import is_kept_for_a_session
from taskloom_services.writer.decisions.turn import Turn

READ_AHEAD: Final = 4


def best_ready(turn: Turn, pool: Pool, count: int) -> list[Record]:
    """By priority, then age, among the stored tasks and those that this batch has changed."""
    ledger = turn.ledger
    queue = ledger.ready_queue(pool, turn.now)

    chosen: dict[str, Record] = {}
    try:
        while len(chosen) < count and queue.heap:
            rank, task_id = queue.heap[0]
            # Past `read_to`, a stored task that was not read yet may be better than this one.
            if not queue.exhausted and rank > queue.read_to:
                break
            task = turn.task(task_id)
            if task.rank == rank and _is_in(turn, task, pool):
                chosen[task_id] = task
            heapq.heappop(queue.heap)  # Only now, since any look at a task may end the decision.
    finally:
        # They go back because the decision may yet be dropped. Once claimed, they are skipped.
        for task in chosen.values():
            heapq.heappush(queue.heap, (task.rank, task.id))
    if len(chosen) < count and not queue.exhausted:
        # Reading as many again as the batch has changed keeps the number of reads logarithmic.
        changed = len(ledger.changes.tasks_before) + len(ledger.unsettled.tasks_before)
        limit = count + changed + READ_AHEAD
        raise Missing(ReadyTasks(pool, queue.read_to, limit))
    return list(chosen.values())


def _is_in(turn: Turn, task: Record, pool: Pool) -> bool:
    return (
        task.is_ready(turn.now)
        and task.assigned_to in (None, pool.actor)
        and (task.dispatch is None or not is_kept_for_a_session(task))
        and pool.kind in (None, task.kind)
        and all(tag in task.tags for tag in pool.tags)
        and (pool.project is None or any(pool.project == up.id for up in turn.ancestors(task)))
    )
