"""What other tools call our fields, statuses, priorities and kinds."""

import functools
import re
import unicodedata
from collections.abc import Mapping
from typing import Final, TypeVar

from taskloom.lifecycle import Kind, Priority, Status
from taskloom.transfer import ImportedTask
from taskloom_services.importers.rows import BLOCKS, DEPENDENCY, PARENT

_Meaning = TypeVar("_Meaning", bound=str)


@functools.lru_cache(maxsize=4096)
def plain(word: str) -> str:
    """`In Progress`, `in-progress` and `IN_PROGRESS` are one word."""
    return re.sub(r"[\W_]+", "", whole(unicodedata.normalize("NFKC", word)).casefold())


def whole(number: str) -> str:
    """Programs that know only floats write 12 as 12.0."""
    return number.removesuffix(".0") if number.removesuffix(".0").isdecimal() else number


def _by_word(synonyms: Mapping[_Meaning, str]) -> dict[str, _Meaning]:
    return {
        word: meaning
        for meaning, words in synonyms.items()
        for word in (plain(meaning), *words.split())
    }


#: After a field's own name, the first of these that a record has is taken for it.
_FIELD_SYNONYMS: Final = {
    "id": "taskid issuekey key issueid cardid identifier number no",
    "title": "taskname cardname name summary subject task tasktitle content",
    "description": "body desc carddescription details",
    "status": "state taskstatus listname",
    "priority": "prio",
    "kind": "issuetype type tasktype",
    "tags": "labels label tag",
    "scope": "modifiedfiles",
    "acceptance_criteria": "acceptance",
    "due": "dueat duedate dueon deadline",
    "scheduled_at": "scheduled deferuntil",
    "assignee": "assignees members",
    "created_by": "reporter creator author",
    "created_at": "created createddate datecreated createdon",
    "updated_at": (
        "updated updateddate datemodified modified lastmodified updatedon lastactivitydate"
    ),
    "claimed_at": "startedat",
    "completed_at": "closedat completeddate datecompleted resolved completedon",
    "summary": "closereason finalsummary",
    "notes": "comments comment",
}
# The title comes first, so that it gets `summary` in a table that has no better column.
_FIELDS: Final = dict.fromkeys(
    name for name in ("title", *ImportedTask.model_fields) if name not in ("project", "depends_on")
)

#: Of several names for the parent, the first that has a value counts: the nearest is first.
PARENTS: Final = (
    *("parent", "parentkey", "parentid", "parentissue", "parenttask", "parenttaskid"),
    *("parentsummary", "epic", "epiclink", "customfieldepiclink", "project", "projects"),
)
_LINK_TYPES: Final = dict.fromkeys(PARENTS, PARENT) | {
    word: link_type
    for link_type, words in {
        DEPENDENCY: (
            "dependson dependencies dependency deps predecessors"
            " blockedby blockedbydependencies inwardissuelinkblocks"
        ),
        BLOCKS: "blocks blocking blockingdependencies outwardissuelinkblocks",
    }.items()
    for word in words.split()
}
_OTHER_LINK: Final = re.compile(
    r"relate[sd]to|repliesto|duplicateof|supersededby|(in|out)wardissuelink.+"
)

STATUSES: Final = _by_word(
    {
        Status.PENDING: (
            "open todo new ready backlog notstarted planned none next reopened"
            " selectedfordevelopment"
        ),
        Status.BLOCKED: "",
        Status.CLAIMED: "",
        Status.IN_PROGRESS: "doing started active wip hooked working",
        Status.IN_REVIEW: "review needsreview codereview underreview",
        Status.COMPLETED: "done closed complete resolved finished fixed",
        Status.FAILED: "",
        Status.CANCELLED: "canceled wontdo wontfix abandoned dropped duplicate archived notplanned",
    }
)
#: These statuses become a hold.
PAUSES: Final = frozenset({"deferred", "onhold", "paused", "waiting", "someday", "draft", "pinned"})

PRIORITIES: Final = _by_word(
    {
        Priority.CRITICAL: "0 p0 urgent highest blocker",
        Priority.HIGH: "1 p1 major",
        Priority.MEDIUM: "2 p2 normal med none nopriority",
        Priority.LOW: "3 p3 4 p4 5 minor lowest trivial backlog",
    }
)
KINDS: Final = _by_word(
    {
        Kind.CODE: "bug feature enhancement story refactor",
        Kind.RESEARCH: "spike investigation decision",
        Kind.WRITING: "docs documentation",
        Kind.MAINTENANCE: "chore",
        Kind.PROJECT: "",
        Kind.OTHER: "",
    }
)


@functools.lru_cache(maxsize=1024)
def link_type(name: str) -> str | None:
    """The type of link that a field with this name holds, if it holds any."""
    return _LINK_TYPES.get(plain(name), name if _OTHER_LINK.fullmatch(plain(name)) else None)


@functools.lru_cache(maxsize=1024)
def fields_among(names: tuple[str, ...]) -> Mapping[str, str]:
    """For each of these names that stands for a field of ours, that field."""
    unused = {plain(name): name for name in reversed(names)}
    found = {}
    for field in _FIELDS:
        synonyms = (plain(field), *_FIELD_SYNONYMS.get(field, "").split())
        if word := next((each for each in synonyms if each in unused), None):
            found[unused.pop(word)] = field
    return found
