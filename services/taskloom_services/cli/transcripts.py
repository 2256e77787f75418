"""Reading the transcripts of all of a task's sessions as one."""

import heapq
from collections import Counter
from datetime import datetime

from taskloom.lifecycle import CLOSED
from taskloom_services.cli import launches
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json


class Transcripts:
    """Each `read` goes on where the last one that succeeded left off."""

    def __init__(self, task: str) -> None:
        self._task = task
        self._read: Counter[str] = Counter()
        self._finished: set[str] = set()

    def read(self, gateway: Gateway) -> list[Json]:
        """The new entries by time, with the `agent` and `purpose` of each launch that is kept."""
        sessions = gateway.query("transcript.list", task=self._task, limit=1)["sessions"]
        pages = {
            name: self._unread(gateway, name) for name in sessions if name not in self._finished
        }
        task = gateway.query("task.get", task=self._task)["task"]
        # Only now, so that an outage between two requests leaves no gap.
        self._read.update({name: len(page["entries"]) for name, page in pages.items()})
        self._finished.update(name for name, page in pages.items() if not page["live"])
        kept = {launch["id"]: launch for launch in launches.of(task)}
        return [
            entry | {key: kept.get(entry["session"], {}).get(key) for key in ("agent", "purpose")}
            for entry in heapq.merge(*(page["entries"] for page in pages.values()), key=_time)
        ]

    def _unread(self, gateway: Gateway, session: str) -> Json:
        entries: list[Json] = []
        while True:
            after = self._read[session] + len(entries)
            page = gateway.query("transcript.list", task=self._task, session=session, after=after)
            entries += page["entries"]
            if not page["more"]:
                return page | {"entries": entries}


def has_ended(task: Json) -> bool:
    """Whether no session of it can add anything, unless somebody steps in."""
    are_over = all(each["state"] == "settled" or each["abandoned"] for each in launches.of(task))
    return are_over and task["status"] in CLOSED and not task["retry_at"]


def _time(entry: Json) -> datetime:
    return datetime.fromisoformat(entry["time"])
