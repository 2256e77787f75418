"""What a dispatcher does outside for each step. Each gives the fields of its record.

Any of them may be cut off at any point, and is then done again from its start.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Final, NamedTuple

import structlog

from taskloom.launch import DeliveryKind, Step
from taskloom.link import Json
from taskloom.results import Reservation
from taskloom_services.dispatcher.credentials import CredentialError
from taskloom_services.dispatcher.docket import remark
from taskloom_services.dispatcher.git import GitError, own_changes, run_command
from taskloom_services.dispatcher.git.saving import UNFINISHED_WORK
from taskloom_services.dispatcher.host.facts import Evidence, Spec, State
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.dispatcher.host.redaction import Redactor
from taskloom_services.dispatcher.observer import report_session
from taskloom_services.dispatcher.prompts import prompt_for
from taskloom_services.dispatcher.workplace import StepFailed, Workplace
from taskloom_services.foundation import tracing

#: How long a profile's setup or check command may run.
COMMAND_SECONDS: Final = 30 * 60
#: What a lease allows for all the rest: git, the network, and an agent that is slow to answer.
CHORE_SECONDS: Final = 5 * 60

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def start(place: Workplace, reservation: Reservation) -> Json:
    found = place.host
    spec = found.spec if found else await _set_up(place, reservation)
    # Also for one that was found: a crash may have come between its folder and its process.
    hosts, launch = place.office.desk.hosts, reservation.launch.id
    host = await Host.create(hosts, launch, spec, place.environment | tracing.environment())
    status = await host.started()
    if status.state is State.ENDED:
        raise StepFailed(status.reason)
    _, repository, app = place.equipment
    session = {
        "runtime_session": remark(status.session_id) if status.session_id else None,
        "repository": str(repository.git.folder),
        "worktree": str(place.path),
        "branch": None if place.reviews else (await place.branch()).name,
        "credential": app and f"github:{app.repository}",
    }
    return {"session": session}


async def _set_up(place: Workplace, reservation: Reservation) -> Spec:
    profile, _, app = place.equipment
    launch, desk = reservation.launch, place.office.desk
    if app:
        await place.credential.issue(app, read_only=place.reviews)
    await place.prepare(reservation.commits)
    if profile.setup:
        outcome = await run_command(profile.setup, place.path, place.environment, COMMAND_SECONDS)
        if not outcome.passed:
            raise StepFailed(f"Its setup failed. {outcome}")
    return Spec(
        runtime=profile.runtime,
        command=profile.command_line(place.path),
        worktree=str(place.path),
        task=launch.task,
        agent=launch.agent,
        url=place.office.url,
        token=desk.token(launch.id).text,
        review=place.reviews,
        policy=profile.permissions.policy,
    )


async def deliver(place: Workplace, reservation: Reservation) -> Json:
    delivery, host = reservation.launch.delivery, place.host
    assert delivery is not None, reservation.launch.id
    if host is None:
        raise StepFailed("The session's folder is gone.")
    if reservation.resumed or host.evidence(delivery.id) is Evidence.ACCEPTED:
        receipt = await host.inquire(delivery.id)
    else:
        if delivery.kind is not DeliveryKind.FIRST:
            await host.end_turn()
        if reservation.commits or place.conflict or delivery.kind is DeliveryKind.RESUME:
            await place.prepare(reservation.commits)
        receipt = await host.prompt(delivery.id, await prompt_for(place, delivery))
    if receipt.evidence is Evidence.REFUSED:
        raise StepFailed(f"The session refused its prompt. {receipt.reason}")
    return {"accepted": receipt.evidence is Evidence.ACCEPTED}


async def commit(place: Workplace, reservation: Reservation) -> Json:
    task = await place.docket.loom.get(reservation.launch.task)
    if app := place.equipment.app:
        await place.credential.issue(app)
    worktree = await place.worktree(place.remote)
    made = await worktree.commit(task.title)
    return {"commit": made} | await _patch_of(place, made)


async def _patch_of(place: Workplace, made: str) -> Json:
    try:
        changes = await own_changes(await place.repository(), await place.branch(), made)
    except GitError:
        return {}  # The commit is what dependents wait for, and it stands without its patch.
    patch = Redactor(place.environment, "")(changes.patch)
    return {"patch": patch, "patch_truncated": changes.truncated}


async def check(place: Workplace, _reservation: Reservation) -> Json:
    command = place.equipment.profile.check
    if command is None:
        return {"passed": True, "output": "The profile no longer has a check."}
    outcome = await run_command(command, place.path, place.environment, COMMAND_SECONDS)
    return {"passed": outcome.passed, "output": str(outcome)}


async def close(place: Workplace, _reservation: Reservation) -> Json:
    if host := place.host:
        await host.close()
        await report_session(place, host)
    return {}


async def revoke(place: Workplace, _reservation: Reservation) -> Json:
    await place.credential.revoke()
    return {}


async def save(place: Workplace, reservation: Reservation) -> Json:
    # Before its start is recorded no agent has had a prompt, and `remove` saves what setup left.
    launch = reservation.launch
    if launch.branch and place.path.exists():
        saved = await (await place.worktree()).commit(UNFINISHED_WORK)
        handover = (await place.docket.loom.get(launch.task)).handover
        # The task of an abandoned launch has gone on elsewhere, and that work is the later.
        if not launch.abandoned and not (handover and handover.commit == saved):
            await _share(place, saved)
    await place.credential.revoke()
    return {}


async def _share(place: Workplace, saved: str) -> None:
    """Let another machine go on from it. The session's token is revoked, so this takes another."""
    try:
        if app := place.equipment.app:
            await place.credential.issue(app)
        if remote := place.remote:
            await remote.push_if_new(await place.repository(), await place.branch(), saved)
    except (GitError, CredentialError, StepFailed) as error:
        # It is safe on the branch, and a push that is refused for good must not stop the cleanup.
        log.warning("unfinished work was saved, but not pushed", cause=str(error))


async def remove(place: Workplace, _reservation: Reservation) -> Json:
    try:
        if place.reviews:
            await (await place.review_tree()).remove()
        elif reason := (await (await place.worktree()).remove()).kept_because:
            raise StepFailed(reason)
    except (GitError, StepFailed):
        # Whatever kept the worktree from being made must not also hold up the next launch.
        if place.path.exists():
            raise
    if host := place.host:
        await host.remove()
    place.forget()
    return {}


class Action(NamedTuple):
    run: Callable[[Workplace, Reservation], Awaitable[Json]]
    is_long: bool = False
    """It may run a profile's command, and is given up when the dispatcher stops."""

    @property
    def lease_seconds(self) -> int:
        return CHORE_SECONDS + COMMAND_SECONDS * self.is_long


ACTIONS: Final[Mapping[Step, Action]] = {
    Step.START: Action(start, is_long=True),
    Step.DELIVER: Action(deliver),
    Step.COMMIT: Action(commit),
    Step.CHECK: Action(check, is_long=True),
    Step.CLOSE: Action(close),
    Step.REVOKE: Action(revoke),
    Step.SAVE: Action(save),
    Step.REMOVE: Action(remove),
}
