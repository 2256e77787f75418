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
from taskloom_services.foundation.search import prefix_query, words
from taskloom_services.foundation.tallies import Dimension, hour_name, hour_number
from taskloom_services.reader.context import Context

#: Words with fewer hits in the sample of 1,024 are found sooner by their index than by a walk.
COMMON_HITS: Final = 4
#: Walking past a task costs about 0.4 of gathering one, and a page has about 50. So a walk is
#: quicker for a tag if 50 * 0.4 * tasks / tagged < tagged.
_WALK_FACTOR: Final = 20

#: A walk tests for tags with a function, which the planner cannot take to their index.
_TAGGED_IN_A_WALK: Final = "arraycontains(tags, $11)"
_TAGGED_BY_INDEX: Final = "tags @> $11 AND tags <> '{}'"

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
    is_tallied = search is None and _is_tallied(query)
    tally = next(iter(_tallies(query)), (Dimension.ALL, ""))
    if is_tallied and not query.tags:
        return Plan(_by_status(len(statuses), "total"), tally)
    # Each of these has a small index of its own.
    if query.project or query.stuck or query.overdue or search == "":
        return Plan(_gathering("gather"), search_of_each=search)

    terms = words(query.search or "")
    searches = list(dict.fromkeys([search, *map(prefix_query, terms)])) if search else []
    [(tasks, tagged, hits)] = await context.pool.fetch(
        _SURVEY, context.workspace, statuses, limits.COUNTED_TASKS, searches, query.tags
    )
    common = {each for each, count in zip(searches, hits, strict=False) if count >= COMMON_HITS}
    only_words = len(statuses) == len(Status) and (
        query.model_dump(exclude_defaults=True).keys() <= _ONLY_WORDS
    )
    if tagged is not None and tagged**2 <= _WALK_FACTOR * tasks:
        return Plan(_gathering("gather"), search_of_each=search)
    if is_tallied:
        return Plan(_by_status(len(statuses), "total"), tally)
    if tasks > limits.COUNTED_TASKS and (search is None or search in common):
        if only_words:
            return Plan(_by_words(), (search,), stops_early=True)
        return Plan(_by_status(len(statuses), "seen"), tally, search, stops_early=True)
    if search is None:
        return Plan(_gathering("gather"))
    rare = " ".join(term for term in terms if prefix_query(term) not in common)
    return Plan(_gathering("search"), (search, only_words, prefix_query(rare) or search))


def possible_statuses(query: ListTasks) -> list[Status]:
    statuses = set(query.status or Status)
    if query.ready:
        statuses &= {Status.PENDING}
    if query.overdue:
        statuses &= WORKING
    return sorted(statuses)


def _is_tallied(query: ListTasks) -> bool:
    """Whether the writer's counts give the total."""
    if query.project or query.stuck is not None or query.overdue is not None:
        return False
    if query.ready is False or query.unassigned is False:
        return False
    corrections = (query.ready, query.exclude_projects, query.completed_since)
    return len(_tallies(query)) <= 1 and sum(map(bool, corrections)) <= 1


def _tallies(query: ListTasks) -> list[tuple[Dimension, str]]:
    """Each of the writer's counts that every match is among."""
    names = [] if query.assignee is None else [(Dimension.ASSIGNEE, query.assignee)]
    names += [(Dimension.TAG, tag) for tag in query.tags]
    if query.unassigned:
        names.append((Dimension.ASSIGNEE, ""))
    if query.completed_since:
        names.append((Dimension.HOUR, hour_name(hour_number(query.completed_since))))
    return names


@cache
def _by_status(statuses: int, counter: str) -> str:
    branch = sql("reader", "listing/branch")
    branches = (branch.replace("<position>", str(each + 1)) for each in range(statuses or 1))
    statement = _joined("matches", _TAGGED_IN_A_WALK, "unread", "tally", counter)
    return statement.replace("<branches>", "UNION ALL ".join(branches))


@cache
def _by_words() -> str:
    return _joined("found", _TAGGED_IN_A_WALK, "words", "unread", "firsts", "seen")


@cache
def _gathering(finder: str) -> str:
    return _joined("found", _TAGGED_BY_INDEX, finder, "unread", "firsts", "count")


def _joined(source: str, tagged: str, *parts: str) -> str:
    statement = "".join(sql("reader", f"listing/{part}") for part in ("filters", *parts, "page"))
    return statement.replace("<source>", source).replace("<tagged>", tagged)
