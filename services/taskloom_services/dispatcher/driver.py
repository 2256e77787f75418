"""Taking one launch through its steps: reserve in the writer, act outside, record in the writer."""

from typing import Final

import structlog
from msgspec import convert

from taskloom.errors import Refusal
from taskloom.launch import DeliveryState, Launch, LaunchState, Step
from taskloom.link import Json
from taskloom.results import Reservation
from taskloom_services.dispatcher.attendant import attend, put_to_rest
from taskloom_services.dispatcher.credentials import CredentialError
from taskloom_services.dispatcher.docket import remark
from taskloom_services.dispatcher.git import GitError
from taskloom_services.dispatcher.git.commands import end_leftovers
from taskloom_services.dispatcher.host.racing import unless
from taskloom_services.dispatcher.observer import STOPPED
from taskloom_services.dispatcher.steps import ACTIONS
from taskloom_services.dispatcher.workplace import StepFailed, Workplace
from taskloom_services.foundation import tracing
from taskloom_services.foundation.concurrency import jobs

_FORESEEN: Final = (StepFailed, GitError, CredentialError, OSError)

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class Driver:
    """It remembers nothing that matters, so it may be dropped and made anew at any moment."""

    def __init__(self, place: Workplace) -> None:
        self._place, self._docket, self._closing = place, place.docket, place.office.closing
        self._rested_after: str | None = None

    async def run(self) -> None:
        """Until the launch is settled, or is not ours to start."""
        await end_leftovers(self._place.path)
        async with jobs() as group:
            attending = group.create_task(attend(self._place))
            await self._take_steps()
            attending.cancel()

    async def _take_steps(self) -> None:
        docket = self._docket
        while (launch := docket.launch).state is not LaunchState.SETTLED:
            news = docket.news
            if self._closing.is_set() and self._is_left_for_later(launch):
                if launch.state is not LaunchState.STARTING:
                    return
                await docket.send("launch.report", **STOPPED)
                continue
            if launch.due:
                about = {"task": launch.task, "launch": launch.id, "agent": launch.agent}
                with tracing.span(f"launch {launch.due}", launch.traceparent, **about):
                    await self._take(launch.due)
            elif launch.rests:
                await unless(docket.until(lambda now: now.due or not now.rests), self._rest(launch))
            if launch.dispatcher is None and not news.is_set():
                return
            await news.wait()

    @staticmethod
    def _is_left_for_later(launch: Launch) -> bool:
        return ACTIONS[launch.due].is_long if launch.due else not launch.is_open

    async def _take(self, step: Step) -> None:
        docket, action = self._docket, ACTIONS[step]
        terms: Json = {"step": step, "seconds": action.lease_seconds}
        if step is Step.START:
            terms["secret_hash"] = self._place.office.desk.token(docket.launch.id).secret_hash
        reservation = convert(await docket.send("launch.reserve", **terms), Reservation)
        if reservation.fence is None:
            return
        overtaken = docket.until(lambda now: self._is_overtaken(step, reservation.launch, now))
        outcome = await unless(overtaken, self._act(step, reservation))
        if outcome is not None:
            await docket.send("launch.record", fence=reservation.fence, **outcome)

    async def _act(self, step: Step, reservation: Reservation) -> Json:
        try:
            outcome = await ACTIONS[step].run(self._place, reservation)
        except Refusal:
            raise  # The server is away, or has taken the launch from us.
        except Exception as error:
            foreseen = isinstance(error, _FORESEEN)
            log.warning("a step failed", step=step.value, cause=str(error), exc_info=not foreseen)
            return {"error": remark(str(error) or repr(error))}
        log.info("a step is done", step=step.value)
        return outcome

    def _is_overtaken(self, step: Step, reserved: Launch, now: Launch) -> bool:
        if step is Step.DELIVER:
            assert reserved.delivery is not None, now.id
            voided = (each.id for each in now.deliveries if each.state is DeliveryState.VOID)
            return reserved.delivery.id in voided
        return ACTIONS[step].is_long and (now.due is not step or self._closing.is_set())

    async def _rest(self, launch: Launch) -> None:
        host = self._place.host
        if host and launch.delivery and launch.delivery.id != self._rested_after:
            await put_to_rest(launch, host)
            self._rested_after = launch.delivery.id
