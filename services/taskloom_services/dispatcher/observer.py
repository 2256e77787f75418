"""Passing on to the server what a session's host shows."""

import contextlib
from datetime import UTC, datetime
from itertools import islice
from typing import Final

from taskloom import limits
from taskloom.launch import Launch
from taskloom.link import Json
from taskloom_services.dispatcher.docket import remark
from taskloom_services.dispatcher.host.facts import Ending, Evidence, State, Status, Usage
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.dispatcher.workplace import Workplace

STOPPED: Final = {"ended": "Its dispatcher was stopped.", "interrupted": True}


async def observe(place: Workplace, host: Host) -> None:
    """Until the session has ended."""
    observer = _Observer(place, host)
    async with contextlib.aclosing(host.changes()) as changes:
        async for status in changes:
            await observer.pass_on(status)


async def report_session(place: Workplace, host: Host) -> None:
    await _Observer(place, host).pass_on(host.status())


class _Observer:
    def __init__(self, place: Workplace, host: Host) -> None:
        self._docket, self._host = place.docket, host
        self._stop_mark = place.office.desk.stop_mark(host.launch)
        self._offset = self._entries = 0
        self._reported: Json | None = None

    async def pass_on(self, status: Status) -> None:
        await self._pass_transcript_on()
        report = self._report(self._docket.launch, status)
        if report != self._reported:
            await self._docket.send("launch.report", **report)
            self._reported = report

    async def _pass_transcript_on(self) -> None:
        while (excerpt := self._host.transcript(self._offset)).entries:
            end = self._entries + len(excerpt.entries)
            while (stored := max(self._docket.launch.transcript_entries, self._entries)) < end:
                unsent = excerpt.entries[stored - self._entries :][: limits.LIST_ITEMS]
                entries = [
                    {
                        "time": datetime.fromtimestamp(one.at, UTC),
                        "kind": one.kind,
                        "text": one.text,
                    }
                    for one in unsent
                ]
                await self._docket.send("transcript.append", after=stored, entries=entries)
            self._offset, self._entries = excerpt.offset, end

    def _report(self, launch: Launch, status: Status) -> Json:
        newest_first = (delivery.id for delivery in reversed(launch.deliveries))
        accepted = (one for one in newest_first if self._host.evidence(one) is Evidence.ACCEPTED)
        turn = status.last_turn
        report: Json = {
            "received": next(accepted, None),
            "usage": _reportable(status.usage),
            "permissions": [
                {"id": asked.id, "text": remark(asked.text)}
                for asked in islice(status.permissions, limits.PERMISSIONS_ASKED)
            ],
        }
        # Without the mark, an agent that signals its own host would be launched again for ever.
        if status.ending is Ending.CLOSED and self._stop_mark.exists():
            return report | STOPPED
        if status.state is State.ENDED:
            return report | {"ended": remark(status.reason)}
        if turn and turn.delivery == report["received"]:
            report["turn_ended"] = turn.detail and remark(turn.detail)
        return report


def _reportable(usage: Usage) -> Json:
    """The agent gives these figures, and a report that is refused would hold up its cleanup."""
    dollars = usage.cost or 0 if usage.currency in (None, "USD") else 0
    return {
        "input_tokens": min(max(usage.input_tokens, 0), limits.SESSION_TOKENS),
        "output_tokens": min(max(usage.output_tokens, 0), limits.SESSION_TOKENS),
        "cost": min(max(dollars, 0), limits.SESSION_DOLLARS),
    }
