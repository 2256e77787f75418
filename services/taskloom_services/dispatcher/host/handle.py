"""The dispatcher's side of a session host."""

import asyncio
import contextlib
import re
import shutil
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from pathlib import Path
from typing import Final, Self, TypeVar

import msgspec
from msgspec.structs import replace

from taskloom_services.dispatcher.host import orders
from taskloom_services.dispatcher.host.custody import end_abandoned
from taskloom_services.dispatcher.host.facts import (
    Ending,
    Evidence,
    Excerpt,
    Receipt,
    Spec,
    State,
    Status,
)
from taskloom_services.dispatcher.host.folder import Folder, load, save
from taskloom_services.dispatcher.host.journal import Journal
from taskloom_services.dispatcher.host.redaction import Redactor
from taskloom_services.dispatcher.host.spawning import spawn_host
from taskloom_services.dispatcher.host.transcript import read_transcript
from taskloom_services.foundation.processes.command import Tail

RECEIPT_SECONDS: Final = 120.0
ORDER_SECONDS: Final = 120.0
CLOSE_SECONDS: Final = 10.0
_POLL_SECONDS: Final = 0.01
_LAUNCH_ID: Final = re.compile(r"\w[\w.-]*")

_Answer = TypeVar("_Answer")


class Host:
    """It keeps nothing that is not in the folder, and every method may be repeated."""

    def __init__(self, folder: Folder, spec: Spec) -> None:
        self._folder = folder
        self.launch = folder.path.name
        self.spec = spec
        """The one that it was first created with. Take the session's token from here."""

    @classmethod
    async def create(
        cls, root: Path, launch: str, spec: Spec, environment: Mapping[str, str]
    ) -> Self:
        """Start the launch's host in `root / launch`, or adopt the one that was started before.

        It does not wait for the agent: see `started`. A host that has ended is never started
        again; to try the same launch anew, `remove` it first. `environment` is all that the agent
        inherits, beside the session's own TASKLOOM_ variables.
        """
        folder = _folder_of(root, launch)
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with folder.lock_if_free() as lock:
            if lock is not None and not folder.status.exists():
                if not folder.spec.exists():
                    save(folder.spec, spec, durable=True)
                await spawn_host(folder, lock, environment)
        return cls(folder, load(folder.spec, Spec) or spec)

    @classmethod
    def find(cls, root: Path, launch: str) -> Self | None:
        """The host that was created for this launch, running or not."""
        folder = _folder_of(root, launch)
        spec = load(folder.spec, Spec)
        return cls(folder, spec) if spec else None

    @classmethod
    def find_all(cls, root: Path) -> list[Self]:
        launches = sorted(spec.parent.name for spec in root.glob("*/spec.json"))
        return [host for launch in launches if (host := cls.find(root, launch))]

    def status(self) -> Status:
        # In this order, because a host writes its last status before it lets go of the lock.
        alive = self._folder.has_host()
        status = load(self._folder.status, Status) or Status()
        if alive or status.state is State.ENDED:
            return status
        reason = f"The session's host was killed or failed. {self._last_words()}".strip()
        return replace(status, state=State.ENDED, ending=Ending.LOST, reason=reason, permissions=())

    def evidence(self, delivery: str) -> Evidence:
        """What the journal says of a prompt. Only `ACCEPTED` shows that it arrived."""
        return Journal(self._folder.journal).evidence(delivery)

    def transcript(self, offset: int = 0) -> Excerpt:
        """Some entries from `offset` on. Read again from the excerpt's, until it has none."""
        return read_transcript(self._folder.transcript, offset)

    async def changes(self) -> AsyncGenerator[Status]:
        """The status now, and whenever it, the journal or the transcript changes, up to `ENDED`.

        Changes that come faster than they are read are joined.
        """
        while True:
            with contextlib.suppress(OSError):
                async with self._sending(orders.Watch()) as signals:
                    while (status := self.status()).state is not State.ENDED:
                        yield status
                        if not await signals.read(2**16):
                            break
            if (status := self.status()).state is State.ENDED:
                yield status
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def started(self) -> Status:
        """Wait until the agent has opened its session, or has failed to. The host bounds this."""
        async with contextlib.aclosing(self.changes()) as changes:
            return await anext(each async for each in changes if each.state is not State.STARTING)

    async def prompt(
        self, delivery: str, text: str, *, resend: bool = False, timeout: float = RECEIPT_SECONDS
    ) -> Receipt:
        """Begin a turn, and wait for the runtime to show receipt. A suspended agent is loaded.

        An `ACCEPTED` delivery is never sent again, and one left `SENDING` only with `resend`.
        The answer is `REFUSED` while another turn runs, once the session has ended, and when a
        `process` host cannot claim the task. After `timeout` it is `SENDING`, and the host goes on.
        """
        return await self._receipt(orders.Prompt(delivery, text, resend), timeout)

    async def inquire(self, delivery: str) -> Receipt:
        """What became of a prompt whose sender may have died. Nothing is sent.

        An empty journal alone proves nothing, as the host may be loading the agent for it. So only
        the host, or its end, makes the answer `REFUSED`.
        """
        return await self._receipt(orders.Inquire(delivery), RECEIPT_SECONDS)

    async def answer(self, request: str, *, allow: bool) -> bool:
        """Answer one of `Status.permissions`. False if it no longer waits."""
        return bool(await self._ask(orders.Answer(request, allow), bool))

    async def end_turn(self) -> None:
        """Interrupt the turn, if there is one, and keep the session. Nothing is reported."""
        await self._ask(orders.EndTurn(), bool)

    async def suspend(self) -> bool:
        """End the turn and stop the agent's process. False if it could not be loaded again."""
        return bool(await self._ask(orders.Suspend(), bool))

    async def resume(self) -> bool:
        """Load a suspended agent ahead of its next prompt. False if the session has ended."""
        return bool(await self._ask(orders.Resume(), bool))

    async def close(self) -> None:
        """End the host and all that its agent started, even if the host was killed or hangs.

        The folder stays readable. Raises `OSError` if a process could not be ended.
        """
        await self._ask(orders.Close(), bool, CLOSE_SECONDS)
        await end_abandoned(self._folder)
        if self._folder.path.exists() and not self._folder.status.exists():
            save(self._folder.status, Status(State.ENDED, ending=Ending.CLOSED))

    async def remove(self) -> None:
        """Close it, and delete its folder with the token, the journal and the transcript."""
        await self.close()
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self._folder.path)

    def _last_words(self) -> str:
        """Cleanup deletes its log before anybody could read it."""
        tail = Tail()
        with contextlib.suppress(FileNotFoundError):
            tail.add(self._folder.log.read_bytes())
        return Redactor({}, self.spec.token)(tail.text)

    async def _receipt(self, order: orders.Prompt | orders.Inquire, timeout: float) -> Receipt:
        if receipt := await self._ask(order, Receipt, timeout):
            return receipt
        status, evidence = self.status(), self.evidence(order.delivery)
        if evidence in (Evidence.ACCEPTED, Evidence.SENDING):
            return Receipt(evidence, status.reason)
        if status.state is State.ENDED:
            return Receipt(Evidence.REFUSED, status.reason)
        return Receipt(Evidence.SENDING, "The session's host has not answered yet.")

    async def _ask(
        self, order: orders.Order, kind: type[_Answer], timeout: float = ORDER_SECONDS
    ) -> _Answer | None:
        """None if the host is gone or silent."""
        try:
            async with asyncio.timeout(timeout), self._sending(order) as answer:
                return msgspec.json.decode(await answer.read(), type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    @contextlib.asynccontextmanager
    async def _sending(self, order: orders.Order) -> AsyncIterator[asyncio.StreamReader]:
        with self._folder.socket_address() as address:
            reader, writer = await asyncio.open_unix_connection(address)
        with contextlib.closing(writer):
            writer.write(msgspec.json.encode(order) + b"\n")
            yield reader


def _folder_of(root: Path, launch: str) -> Folder:
    if not _LAUNCH_ID.fullmatch(launch):
        raise ValueError(f"{launch!r} cannot name a launch's folder.")
    return Folder(root.absolute() / launch)
