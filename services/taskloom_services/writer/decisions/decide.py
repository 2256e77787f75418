"""The entry to the rules."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from taskloom import commands, errors, launch_commands, transfer
from taskloom.messages import require_role
from taskloom_services.writer.decisions import (
    administration,
    claims,
    creation,
    editing,
    importing,
    outcomes,
    patching,
    plans,
    timers,
)
from taskloom_services.writer.decisions.sessions import (
    agents,
    leases,
    records,
    reports,
    supervising,
)
from taskloom_services.writer.decisions.sessions.follow import follow
from taskloom_services.writer.decisions.sessions.guards import check_session_key
from taskloom_services.writer.decisions.sessions.traces import trace_launches
from taskloom_services.writer.decisions.turn import Result, Turn

DECISIONS: Final[Mapping[type[commands.Command], Callable[[Turn, Any], Result]]] = {
    commands.Create: creation.create,
    commands.CreateMany: creation.create_many,
    commands.CreateProject: plans.create_project,
    commands.Update: editing.update,
    commands.Patch: lambda turn, command: patching.patch(decide, turn, command),
    commands.AddNote: editing.note,
    commands.Depend: editing.depend,
    commands.Undepend: editing.undepend,
    commands.Assign: claims.assign,
    commands.Claim: claims.claim,
    commands.ClaimNext: claims.claim_next,
    commands.Start: claims.start,
    commands.Heartbeat: claims.heartbeat,
    commands.Release: claims.release,
    commands.Block: claims.block,
    commands.Unblock: claims.unblock,
    commands.Submit: outcomes.submit,
    commands.Complete: outcomes.complete,
    commands.CompleteMany: outcomes.complete_many,
    commands.Approve: outcomes.approve,
    commands.Reject: outcomes.reject,
    commands.Fail: outcomes.fail,
    commands.Cancel: outcomes.cancel,
    commands.Retry: outcomes.retry,
    commands.Reopen: outcomes.reopen,
    commands.Reactivate: outcomes.reactivate,
    commands.Reconcile: outcomes.reconcile,
    commands.Tick: timers.tick,
    commands.CreateKey: administration.create_key,
    commands.RevokeKey: administration.revoke_key,
    commands.CreateWorkspace: administration.create_workspace,
    commands.Configure: administration.configure,
    commands.RebuildBoard: administration.rebuild_board,
    transfer.ImportTasks: importing.import_tasks,
    launch_commands.RegisterAgent: agents.register,
    launch_commands.PauseAgent: agents.pause,
    launch_commands.ResumeAgent: agents.resume,
    launch_commands.ReserveStep: leases.reserve,
    launch_commands.RecordStep: records.record,
    launch_commands.ReportSession: reports.report,
    launch_commands.AppendTranscript: reports.append_transcript,
    launch_commands.AbandonLaunch: supervising.abandon,
    launch_commands.RetryDelivery: supervising.retry_delivery,
    launch_commands.AnswerPermission: supervising.answer_permission,
}


def decide(turn: Turn, command: commands.Command) -> Result:
    """Apply a command to the turn, or raise its refusal. `turn.accept()` makes it count."""
    if command.deadline is not None and command.deadline < turn.now:
        raise errors.Expired(
            f"The deadline of this {command.type} passed before it could be applied.",
            "Send it again if you still want it, and check this machine's clock.",
        )
    require_role(turn.caller.role, command.role, command.type)
    if turn.caller.task is not None:
        check_session_key(turn, command, turn.caller.task)
    result = DECISIONS[type(command)](turn, command)
    if turn.ledger.agents or turn.administration:
        follow(turn)
        if turn.traceparent:
            trace_launches(turn)
    return result
