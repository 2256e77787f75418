"""What a dispatcher sees a session do: spend, ask, end a turn, die, and write its transcript."""

from taskloom import limits
from taskloom.launch import (
    DeliveryKind,
    Launch,
    LaunchState,
    Permission,
    TranscriptEntry,
    Usage,
)
from taskloom.launch_commands import AppendTranscript, ReportSession
from taskloom.wire import to_json
from taskloom_services.writer.decisions.ledger import Transcript
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import agents, deliveries, launches
from taskloom_services.writer.decisions.sessions.leases import launch_of
from taskloom_services.writer.decisions.turn import Result, Turn


def report(turn: Turn, command: ReportSession) -> Result:
    task, launch = launch_of(turn, command)
    if command.usage is not None:
        _count_usage(turn, task, launch, Usage(**dict(command.usage)))
    deliveries.acknowledge(launch, command.received)
    if command.ended is not None and command.interrupted and launch.is_open:
        launches.interrupt(turn, task, launch, command.ended)
    elif launch.state is LaunchState.RUNNING:
        if command.ended is not None:
            launches.lose(turn, task, launch, command.ended)
        elif launch.rests is None and not deliveries.owes_follow_up(launch):
            _follow_turn(turn, task, launch, command)
    return {"launch": launch}


def append_transcript(turn: Turn, command: AppendTranscript) -> Result:
    task, launch = launch_of(turn, command)
    kept = []
    for number, entry in enumerate(command.entries, command.after + 1):
        if number > launch.transcript_entries:
            body = to_json(TranscriptEntry(launch.id, number, entry.time, entry.kind, entry.text))
            launch.transcript_entries = number
            launch.transcript_bytes += len(body)
            if launch.transcript_bytes <= limits.TRANSCRIPT_BYTES:
                kept.append((number, body))
    if kept:
        turn.administration.append(Transcript(task.id, launch.id, dict(kept)))
        agents.edit_agent(turn, launch.agent).last_active_at = turn.now
    return {"launch": launch}


def _count_usage(turn: Turn, task: Record, launch: Launch, usage: Usage) -> None:
    if usage != launch.usage:
        assert task.dispatch is not None, task.id
        more, launch.usage = usage.plus(launch.usage, -1), usage
        for total in (task.dispatch, agents.edit_agent(turn, launch.agent)):
            total.usage = total.usage.plus(more)


def _follow_turn(turn: Turn, task: Record, launch: Launch, command: ReportSession) -> None:
    known = {each.id: each for each in launch.permissions}
    launch.permissions = [
        known.get(each.id) or Permission(each.id, each.text, turn.now)
        for each in command.permissions
    ]
    delivery = launch.delivery
    if delivery is None or command.turn_ended is None or command.received != delivery.id:
        return
    if delivery.kind is DeliveryKind.REMINDER:
        reason = f"{launch.agent} ended its turn without reporting, even after a reminder."
        launches.lose(turn, task, launch, f"{reason} {command.turn_ended}".strip())
    else:
        deliveries.open_delivery(launch, DeliveryKind.REMINDER)
