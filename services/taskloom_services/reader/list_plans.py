"""Choosing how a list finds its matches, so that its cost follows its page and not the workspace.

- Where the writer's tallies give the total, it reads only the page.
- Where few tasks can match, it gathers all the matches and counts them.
- Otherwise it walks the tasks in the list's order, and stops once the page is full.
"""

from functools import cache
from typing import Final, NamedTuple

from taskloom import limits
from taskloom.lifecycle import WORKING, Status
from taskloom.queries import ListTasks
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.search import prefix_query
from taskloom_services.foundation.tallies import Dimension, hour_name, hour_number
from taskloom_services.reader.context import Context

#: Words that a smaller share of the tasks have are found sooner by their index than by a walk.
COMMON_SHARE: Final = 0.004

_SURVEY: Final = sql("reader", "listing/survey")
#: A query that sets no other fields than these has no filter that needs a task's own row.
_ONLY_WORDS: Final = frozenset({"id", "search", "newest_first", "limit", "cursor", "status"})


class Plan(NamedTuple):
    statement: str
    arguments: tuple[object, ...] = ()
    """Beyond those of every list."""
    search_of_each: str | None = None
    """The search, if it is tested on each task that passes the other filters."""
    stops_early: bool = False


async def cheapest_plan(context: Context, query: ListTasks) -> Plan:
    statuses = possible_statuses(query)
    search = prefix_query(query.search) if query.search and query.search.strip() else None
    if search is None and (tally := _tally(query)):
        return Plan(_by_status(len(statuses), "total"), tally)
    # Each of these has a small index of its own.
    if query.project or query.stuck or query.overdue or search == "":
        return Plan(_gathering("gather"), search_of_each=search)

    [(is_large, share)] = await context.pool.fetch(
        _SURVEY, context.workspace, statuses, limits.COUNTED_TASKS, search, context.head
    )
    only_words = len(statuses) == len(Status) and (
        query.model_dump(exclude_defaults=True).keys() <= _ONLY_WORDS
    )
    if is_large and (search is None or share >= COMMON_SHARE):
        if only_words:
            return Plan(_by_words(), (search,), stops_early=True)
        return Plan(_by_status(len(statuses), "seen"), (Dimension.ALL, ""), search, True)
    if search is None:
        return Plan(_gathering("gather"))
    return Plan(_gathering("search"), (search, only_words))


def possible_statuses(query: ListTasks) -> list[Status]:
    statuses = set(query.status or Status)
    if query.ready:
        statuses &= {Status.PENDING}
    if query.overdue:
        statuses &= WORKING
    return sorted(statuses)


def _tally(query: ListTasks) -> tuple[Dimension, str] | None:
    """The dimension and name of the writer's counts that give the total, if any do."""
    if query.project:
        return None
    if query.stuck is not None or query.overdue is not None:
        return None
    if query.ready is False or query.unassigned is False:
        return None
    corrections = (query.ready, query.exclude_projects, query.completed_since)
    names = [(Dimension.TAG, tag) for tag in query.tags]
    if query.assignee is not None:
        names.append((Dimension.ASSIGNEE, query.assignee))
    if query.unassigned:
        names.append((Dimension.ASSIGNEE, ""))
    if query.completed_since:
        names.append((Dimension.HOUR, hour_name(hour_number(query.completed_since))))
    if len(names) > 1 or sum(map(bool, corrections)) > 1:
        return None
    return names[0] if names else (Dimension.ALL, "")


@cache
def _by_status(statuses: int, counter: str) -> str:
    branch = sql("reader", "listing/branch")
    branches = (branch.replace("<position>", str(each + 1)) for each in range(statuses or 1))
    statement = _joined("filters", "unread", "tally", counter, "page")
    return statement.replace("<source>", "matches").replace(
        "<branches>", "UNION ALL ".join(branches)
    )


@cache
def _by_words() -> str:
    parts = _joined("filters", "words", "unread", "firsts", "seen", "page")
    return parts.replace("<source>", "found")


@cache
def _gathering(finder: str) -> str:
    parts = _joined("filters", finder, "unread", "firsts", "count", "page")
    return parts.replace("<source>", "found")


def _joined(*parts: str) -> str:
    return "".join(sql("reader", f"listing/{part}") for part in parts)
