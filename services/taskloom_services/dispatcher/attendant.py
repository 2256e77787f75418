"""Looking after a live session between the steps of its launch."""

import asyncio
import contextlib
from typing import Final, NoReturn

import structlog

from taskloom.launch import Launch, LaunchState, Rest
from taskloom_services.dispatcher.credentials import RENEW_EVERY_SECONDS, CredentialError
from taskloom_services.dispatcher.docket import Docket
from taskloom_services.dispatcher.host.facts import State
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.dispatcher.observer import observe
from taskloom_services.dispatcher.workplace import Workplace
from taskloom_services.foundation.concurrency import jobs

#: How long an agent that has submitted may take over its last words.
FAREWELL_SECONDS: Final = 30

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def attend(place: Workplace) -> None:
    docket = place.docket
    await docket.until(
        lambda launch: launch.state not in (LaunchState.QUEUED, LaunchState.STARTING)
    )
    if docket.launch.state is not LaunchState.RUNNING:
        return
    host = place.host
    if host is None:
        await docket.send("launch.report", ended="The session's folder is gone.")
        return
    async with jobs() as group:
        errands = [group.create_task(each) for each in (_answer(docket, host), _renew(place))]
        await observe(place, host)
        for errand in errands:
            errand.cancel()


async def put_to_rest(launch: Launch, host: Host) -> None:
    """End its turn, and stop its agent's process if that can be loaded again."""
    if launch.rests is Rest.REVIEW:
        with contextlib.suppress(TimeoutError):
            async with (
                asyncio.timeout(FAREWELL_SECONDS),
                contextlib.aclosing(host.changes()) as seen,
            ):
                async for status in seen:
                    if status.state is not State.IN_TURN:
                        break
    await host.suspend()


async def _answer(docket: Docket, host: Host) -> NoReturn:
    while True:
        news = docket.news
        for asked in docket.launch.permissions:
            if asked.allowed is not None:
                await host.answer(asked.id, allow=asked.allowed)
        await news.wait()


async def _renew(place: Workplace) -> None:
    equipment = place.office.equipment.get(place.docket.launch.agent)
    while equipment and equipment.app:
        try:
            await place.credential.renew(equipment.app)
        except CredentialError as error:
            log.warning("a repository credential was not renewed", cause=str(error))
        await asyncio.sleep(RENEW_EVERY_SECONDS)
