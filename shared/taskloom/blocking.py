"""The blocking twin of the client, for scripts."""

import contextlib
import functools
from collections.abc import AsyncGenerator, Callable, Collection, Coroutine, Iterator
from concurrent.futures import Future
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack

from anyio.from_thread import BlockingPortal, start_blocking_portal

from taskloom.client import Client
from taskloom.events import Event
from taskloom.jobs import DEFAULT_LEASE_SECONDS, Job
from taskloom.link import DEFAULT_TIMEOUT
from taskloom.options import Pool
from taskloom.task import Task

_Inner = TypeVar("_Inner")
_Result = TypeVar("_Result")
_Parameters = ParamSpec("_Parameters")


class _Twin(Generic[_Inner]):
    """Wraps an object that lives on an event loop in another thread."""

    def __init__(self, inner: _Inner, portal: BlockingPortal) -> None:
        self._inner = inner
        self._portal = portal

    def _run(self, call: Callable[[], Coroutine[Any, Any, _Result]]) -> _Result:
        future: Future[_Result] = self._portal.start_task_soon(call)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, so that a waiting claim is withdrawn.

    def _iterate(self, items: AsyncGenerator[_Result, None]) -> Iterator[_Result]:
        async def step() -> list[_Result]:
            async for item in items:
                return [item]
            return []

        try:
            while found := self._run(step):
                yield found.pop()
        finally:
            with contextlib.suppress(RuntimeError):  # The loop has stopped, and closed it.
                self._portal.start_task_soon(items.aclose)


def _blocking(
    method: Callable[Concatenate[_Inner, _Parameters], Coroutine[Any, Any, _Result]],
) -> Callable[Concatenate[_Twin[_Inner], _Parameters], _Result]:
    @functools.wraps(method)
    def call(
        twin: _Twin[_Inner], /, *args: _Parameters.args, **kwargs: _Parameters.kwargs
    ) -> _Result:
        return twin._run(lambda: method(twin._inner, *args, **kwargs))

    return call


class BlockingJob(_Twin[Job]):
    """A `Job` whose lease is renewed even while your code blocks."""

    @property
    def task(self) -> Task:
        return self._inner.task

    @property
    def id(self) -> str:
        return self._inner.id

    @property
    def lost(self) -> bool:
        """Whether a renewal found the task released or cancelled."""
        return self._inner.lost.is_set()

    brief = _blocking(Job.brief)
    note = _blocking(Job.note)
    complete = _blocking(Job.complete)
    submit = _blocking(Job.submit)
    fail = _blocking(Job.fail)
    block = _blocking(Job.block)
    release = _blocking(Job.release)


class BlockingClient(_Twin[Client]):
    """`Client` without `await`. Threads may share one."""

    @classmethod
    @contextlib.contextmanager
    def connect(
        cls, url: str | None = None, token: str | None = None, *, timeout: float = DEFAULT_TIMEOUT
    ) -> Iterator[Self]:
        """See `Client.connect`."""
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client.connect(url, token, timeout=timeout)) as inner,
        ):
            yield cls(inner, portal)

    @property
    def workspace(self) -> str:
        return self._inner.workspace

    @property
    def closed(self) -> bool:
        return self._inner.closed

    @property
    def seq(self) -> int:
        return self._inner.seq

    def work(
        self,
        *,
        lease_seconds: float = DEFAULT_LEASE_SECONDS,
        until_done: bool = False,
        claim_ahead: bool = False,
        **pool: Unpack[Pool],
    ) -> Iterator[BlockingJob]:
        """See `Client.work`."""
        jobs = self._inner.work(
            lease_seconds=lease_seconds, until_done=until_done, claim_ahead=claim_ahead, **pool
        )
        # A generator's variable would keep a dropped job alive, and so renewed.
        return map(functools.partial(BlockingJob, portal=self._portal), self._iterate(jobs))

    def events(
        self, after: int | None = None, *, task: str | None = None, types: Collection[str] = ()
    ) -> Iterator[Event]:
        """See `Client.events`."""
        return self._iterate(self._inner.events(after, task=task, types=types))

    command = _blocking(Client.command)
    query = _blocking(Client.query)
    create = _blocking(Client.create)
    create_many = _blocking(Client.create_many)
    create_project = _blocking(Client.create_project)
    update = _blocking(Client.update)
    patch = _blocking(Client.patch)
    depend = _blocking(Client.depend)
    undepend = _blocking(Client.undepend)
    assign = _blocking(Client.assign)
    claim = _blocking(Client.claim)
    claim_next = _blocking(Client.claim_next)
    start = _blocking(Client.start)
    heartbeat = _blocking(Client.heartbeat)
    note = _blocking(Client.note)
    submit = _blocking(Client.submit)
    complete = _blocking(Client.complete)
    complete_many = _blocking(Client.complete_many)
    fail = _blocking(Client.fail)
    release = _blocking(Client.release)
    block = _blocking(Client.block)
    unblock = _blocking(Client.unblock)
    approve = _blocking(Client.approve)
    reject = _blocking(Client.reject)
    cancel = _blocking(Client.cancel)
    retry = _blocking(Client.retry)
    reopen = _blocking(Client.reopen)
    reactivate = _blocking(Client.reactivate)
    list_agents = _blocking(Client.list_agents)
    pause = _blocking(Client.pause)
    resume = _blocking(Client.resume)
    answer_permission = _blocking(Client.answer_permission)
    retry_delivery = _blocking(Client.retry_delivery)
    abandon = _blocking(Client.abandon)
    list_launches = _blocking(Client.list_launches)
    list_transcript = _blocking(Client.list_transcript)
    get = _blocking(Client.get)
    list = _blocking(Client.list)
    why = _blocking(Client.why)
    brief = _blocking(Client.brief)
    wait = _blocking(Client.wait)
    list_notes = _blocking(Client.list_notes)
    list_events = _blocking(Client.list_events)
    project_status = _blocking(Client.project_status)
    board = _blocking(Client.board)
    cards = _blocking(Client.cards)
    flow = _blocking(Client.flow)
    graph = _blocking(Client.graph)
    timeline = _blocking(Client.timeline)
    outlook = _blocking(Client.outlook)
    info = _blocking(Client.info)
    list_actors = _blocking(Client.list_actors)
    create_key = _blocking(Client.create_key)
    revoke_key = _blocking(Client.revoke_key)
    list_keys = _blocking(Client.list_keys)
    create_workspace = _blocking(Client.create_workspace)
    configure = _blocking(Client.configure)
    rebuild_board = _blocking(Client.rebuild_board)
    import_tasks = _blocking(Client.import_tasks)
    export_tasks = _blocking(Client.export_tasks)
    export_notes = _blocking(Client.export_notes)
    list_dead_letters = _blocking(Client.list_dead_letters)
    get_dead_letter = _blocking(Client.get_dead_letter)
    replay_dead_letter = _blocking(Client.replay_dead_letter)
    discard_dead_letter = _blocking(Client.discard_dead_letter)
