"""A session's life in its host: one loop that opens the agent, and then takes or awaits turns."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, Final

from taskloom_services.dispatcher.host.delivery import Delivery
from taskloom_services.dispatcher.host.facts import Ending, Evidence, Receipt, State, Turn
from taskloom_services.dispatcher.host.journal import Journal
from taskloom_services.dispatcher.host.racing import unless
from taskloom_services.dispatcher.host.runtime import AgentGone, Runtime, Surroundings
from taskloom_services.foundation.processes.command import CannotRun

INTERRUPT_SECONDS: Final = 5.0

_Step = Callable[[], Awaitable[None]]


class Session:
    """Orders queue steps, and only `live` runs them, so no two ever touch the agent at once."""

    def __init__(self, around: Surroundings, runtime: Runtime) -> None:
        self._around, self._runtime = around, runtime
        self._bulletin, self._transcript = around.bulletin, around.transcript
        self._journal = Journal(around.folder.journal)
        self._steps: asyncio.Queue[tuple[_Step, asyncio.Event]] = asyncio.Queue()
        self._delivery: Delivery | None = None
        self._interrupted = asyncio.Event()
        self._closing = asyncio.Event()
        self.ended = asyncio.Event()

    async def live(self) -> None:
        ending, reason = Ending.CLOSED, "The session was closed."
        try:
            await unless(self._closing.wait(), self._take_steps())
        except (AgentGone, CannotRun) as error:
            ending = Ending.NOT_STARTED if self._state is State.STARTING else Ending.DIED
            reason = self._transcript.safe(str(error))
        finally:
            self._around.questions.withdraw_all()
            await self._runtime.stop()
        self._transcript.flush()
        self._transcript.add("notice", reason)
        self._enter(State.ENDED, ending=ending, reason=reason)
        if self._delivery:
            self._delivery.conclude(reason)
        self.ended.set()

    def close(self) -> None:
        self._closing.set()

    async def prompt(self, delivery_id: str, text: str, resend: bool) -> Receipt:
        if self._delivery and self._delivery.id == delivery_id:
            return await self._delivery.receipt  # It is on its way, and may yet be accepted.
        evidence = self._journal.evidence(delivery_id)
        if evidence is Evidence.ACCEPTED or (evidence is Evidence.SENDING and not resend):
            return Receipt(evidence)
        if self.ended.is_set():
            return Receipt(Evidence.REFUSED, self._bulletin.status.reason)
        if self._delivery is None:
            self._delivery = Delivery(
                delivery_id, text, self._journal, self._transcript, self._bulletin.changed
            )
            self._interrupted.clear()
            self._steps.put_nowait((self._take_turn, asyncio.Event()))
        if self._delivery.id != delivery_id:
            return Receipt(Evidence.REFUSED, "The agent is still in its last turn.")
        return await self._delivery.receipt

    async def inquire(self, delivery_id: str) -> Receipt:
        if self._delivery and self._delivery.id == delivery_id:
            return await self._delivery.receipt
        evidence = self._journal.evidence(delivery_id)
        if evidence in (Evidence.ACCEPTED, Evidence.SENDING):
            return Receipt(evidence)
        return Receipt(Evidence.REFUSED, "It never reached the agent.")

    async def end_turn(self) -> None:
        self._interrupted.set()
        await self._do(self._rest)

    async def suspend(self) -> bool:
        self._interrupted.set()
        await self._do(self._stop_agent)
        return self._runtime.can_reopen and not self.ended.is_set()

    async def resume(self) -> bool:
        await self._do(self._open)
        return not self.ended.is_set()

    @property
    def _state(self) -> State:
        return self._bulletin.status.state

    async def _do(self, step: _Step) -> None:
        done = asyncio.Event()
        self._steps.put_nowait((step, done))
        await unless(self.ended.wait(), done.wait())

    async def _take_steps(self) -> None:
        await self._open()
        while True:
            if queued := await unless(self._runtime.vanished(), self._steps.get()):
                step, done = queued
                await step()
                done.set()
            else:
                await self._runtime.stop()
                await self._rest()

    async def _open(self) -> None:
        if self._state is State.STARTING or not self._runtime.is_open:
            self._around.check_runnable()
            self._enter(State.IDLE, session_id=await self._runtime.open())

    async def _stop_agent(self) -> None:
        if self._runtime.can_reopen:
            await self._runtime.stop()
        await self._rest()

    async def _rest(self, **facts: Any) -> None:
        if not (self._runtime.is_open or self._runtime.can_reopen):
            raise AgentGone(f"The agent cannot be loaded again. {self._runtime.last_words}")
        self._enter(State.IDLE if self._runtime.is_open else State.SUSPENDED, **facts)

    async def _take_turn(self) -> None:
        delivery = self._delivery
        assert delivery is not None
        await self._open()
        self._bulletin.update(state=State.IN_TURN, turn_began_at=time.time())
        turn = await unless(self._out_of_patience(), self._runtime.prompt(delivery))
        if turn is None:
            await self._runtime.stop()
            turn = Turn(delivery.id, "interrupted")
        self._around.questions.withdraw_all()
        self._transcript.flush()
        await self._rest(last_turn=turn)
        self._delivery = None
        delivery.conclude(turn.detail)

    async def _out_of_patience(self) -> None:
        await self._interrupted.wait()
        if await self._runtime.interrupt():
            self._around.questions.withdraw_all()
            await asyncio.sleep(INTERRUPT_SECONDS)

    def _enter(self, state: State, **facts: Any) -> None:
        status = self._bulletin.status
        length = time.time() - status.turn_began_at if status.turn_began_at else 0
        worked = status.worked_seconds + length
        self._bulletin.update(state=state, turn_began_at=None, worked_seconds=worked, **facts)
