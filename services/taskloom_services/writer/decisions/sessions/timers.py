"""What time does to a launch."""

from datetime import datetime

from taskloom import limits
from taskloom.launch import Launch, LaunchState, Purpose, Rest, Step
from taskloom_services.writer.decisions import claims
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import deliveries, launches
from taskloom_services.writer.decisions.turn import Turn


def expire(turn: Turn, task: Record) -> None:
    def has_come(moment: datetime | None) -> bool:
        return moment is not None and moment <= turn.now

    for launch in list(task.launches):
        if has_come(launch.retry_at):
            launch.retry_at = None
        if launch.lease and has_come(launch.lease.until):
            launch.lease.until = None
            if launch.lease.step is Step.DELIVER:
                deliveries.doubt(launch)
        if has_come(launch.runs_until):
            _stop(turn, task, launch, f"has run for {launch.max_minutes:g} minutes.")
            launch.active_seconds = 0  # Whoever lifts the hold grants as much again.
        elif has_come(launch.asks_until):
            asked = next(each.text for each in launch.permissions if each.allowed is None)
            waited = limits.PERMISSION_SECONDS // 60
            _stop(turn, task, launch, f"waited {waited} minutes for permission: {asked}")


def _stop(turn: Turn, task: Record, launch: Launch, deed: str) -> None:
    assert launch.state is LaunchState.RUNNING, launch.id
    reason = f"The session of {launch.agent} {deed}"
    if launch.purpose is Purpose.REVIEW:
        # A task in review cannot be put on hold, so a person takes the review over.
        launch.tries = limits.LAUNCH_TRIES - 1
        launches.fail_to_start(turn, task, launch, reason)
    else:
        claims.put_on_hold(turn, turn.change(task), reason)
        launches.rest(turn, launch, Rest.BLOCK)
