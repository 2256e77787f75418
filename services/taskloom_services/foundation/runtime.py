"""Running a service as a FastStream application, and starting it again after any failure."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any, Final, NoReturn

import asyncpg
import nats.errors
import structlog
from faststream import AckPolicy, FastStream
from faststream.message import StreamMessage
from faststream.nats import JStream, NatsBroker
from faststream.nats.security import NatsSecurity
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig

from taskloom import tls
from taskloom.session import PING_SECONDS, close_nats
from taskloom_services.foundation import database
from taskloom_services.foundation.closing import Closing
from taskloom_services.foundation.monitoring.health import HEALTH, Checks
from taskloom_services.foundation.monitoring.settings import MonitoringSettings
from taskloom_services.foundation.nats_guard import guard
from taskloom_services.foundation.primary import on_primary
from taskloom_services.foundation.schema import migrate
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.foundation.streams import COMMANDS, declare_streams

RESTART_SECONDS: Final = (0.05, 1.0)
HEARTBEAT_SECONDS: Final = 5
CLOSE_SECONDS: Final = 1
#: A request that comes during an election is never answered, so it is soon made again.
JETSTREAM_SECONDS: Final = 1

Handler = Callable[[Msg], Awaitable[None]]

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


@dataclass(frozen=True)
class Bus:
    """A service's connection to NATS. It is made anew each time the service starts."""

    name: str
    settings: Settings
    broker: NatsBroker
    nats: Client
    disconnected: asyncio.Event
    monitoring: MonitoringSettings
    closing: Closing
    checks: Checks
    """What the service needs in order to be ready."""

    @property
    def jetstream(self) -> JetStreamContext:
        return self.nats.jetstream(timeout=JETSTREAM_SECONDS)

    async def subscribe(self, subject: str, handler: Handler, *, queue: str = "") -> None:
        """Handle core NATS messages, one at a time."""
        subscriber = self.broker.subscriber(subject, queue=queue, no_reply=True)
        await self._start(subscriber, handler)
        self.closing.steps.append(partial(_drain, subscriber))

    async def consume(
        self, stream: str, subject: str, config: ConsumerConfig, handler: Handler
    ) -> Callable[[], Awaitable[None]]:
        """Handle a stream's messages through a push consumer, until what this returns is called.

        The handler acknowledges them.
        """
        subscriber = self.broker.subscriber(
            subject,
            stream=JStream(stream, declare=False),
            config=config,
            headers_only=config.headers_only,
            # Without flow control, a backlog of large messages gets us disconnected.
            flow_control=True,
            idle_heartbeat=HEARTBEAT_SECONDS,
            ack_policy=AckPolicy.MANUAL,
            no_reply=True,
        )
        await self._start(subscriber, handler)
        return subscriber.stop

    async def fail_on_disconnect(self) -> NoReturn:
        """For services with a consumer: the server may come back without it, or its stream."""
        await self.disconnected.wait()
        raise ConnectionError("the connection to NATS was lost")

    @staticmethod
    async def _start(subscriber: Any, handler: Handler) -> None:
        async def handle(message: Msg) -> None:
            try:
                await handler(message)
            except Exception:  # FastStream would swallow it, as its own logger is off.
                log.exception("a handler failed", subject=message.subject[:200])

        subscriber(handle)
        await subscriber.start()


@dataclass(frozen=True)
class Runtime(Bus):
    """What a service that also uses Postgres is given."""

    partitions: int
    pool: database.Pool

    async def declare_streams(self) -> None:
        self.checks["JetStream"] = partial(self.jetstream.stream_info, COMMANDS)
        await declare_streams(self.jetstream, self.partitions, self.settings.stream_replicas)


Service = Callable[[Runtime], Coroutine[Any, Any, None]]


def is_outage(error: Exception) -> bool:
    """Whether Postgres or NATS is away, as opposed to refusing one request."""
    # These recur however often the request is repeated. ValueError is asyncpg's "cannot encode".
    own_fault = (
        ValueError,
        asyncpg.OutOfMemoryError,
        asyncpg.QueryCanceledError,
        nats.errors.MaxPayloadError,
    )
    outages = (*database.OUTAGES, nats.errors.Error)
    return isinstance(error, outages) and not isinstance(error, own_fault)


async def run_service(name: str, service: Service, settings: Settings) -> None:
    """Run until cancelled. Services keep their state in Postgres, so a restart is a recovery."""

    async def attempt(settings: Settings) -> None:
        partitions = await migrate(settings)
        async with open_bus(name, settings) as bus:
            pool = await database.create_pool(settings.dsn, name)
            bus.checks["Postgres"] = partial(pool.execute, "SELECT")
            try:
                await bus.closing.run(
                    service(Runtime(**vars(bus), partitions=partitions, pool=pool))
                )
            finally:
                pool.terminate()

    await keep_running(name, lambda: on_primary(settings, attempt))


async def keep_running(name: str, attempt: Callable[[], Awaitable[None]]) -> None:
    """Until an attempt ends without failing, or with what trying again cannot cure."""
    structlog.contextvars.bind_contextvars(service=name)
    shortest, longest = RESTART_SECONDS
    pause, reported = shortest, None
    while True:
        started = time.monotonic()
        try:
            # A task of its own, so that only a cancellation from outside counts below.
            await asyncio.ensure_future(attempt())
            return
        except SetupError:
            raise
        except Exception as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from error  # nats-py swallows one while it closes.
            if not is_outage(error):
                log.exception("failed, and will start again")
            elif repr(error) != reported or time.monotonic() - started > 10 * longest:
                log.warning("waiting for Postgres or NATS", cause=(reported := repr(error)))
        pause = shortest if time.monotonic() - started > 10 * longest else min(2 * pause, longest)
        await asyncio.sleep(pause)


def ping_seconds(settings: Settings) -> int:
    """Only in a cluster is there another server to move to, and so a reason to hurry."""
    return PING_SECONDS if settings.stream_replicas > 1 else 5 * PING_SECONDS


@contextlib.asynccontextmanager
async def open_bus(name: str, settings: Settings) -> AsyncIterator[Bus]:
    monitoring = MonitoringSettings.from_environment()
    disconnected = asyncio.Event()

    async def on_disconnect() -> None:
        disconnected.set()

    async def on_error(error: Exception) -> None:
        log.debug("NATS reported an error", cause=repr(error))

    broker = NatsBroker(
        settings.nats_servers,
        name=f"taskloom {name}",
        security=NatsSecurity(ssl_context=tls.nats_context(settings.nats_servers)),
        max_reconnect_attempts=1,
        reconnect_time_wait=0.1,  # type: ignore[arg-type]
        ping_interval=ping_seconds(settings),
        js_options={"timeout": JETSTREAM_SECONDS},
        disconnected_cb=on_disconnect,
        error_cb=on_error,
        decoder=_raw_message,
        apply_types=False,
        logger=None,
        graceful_timeout=CLOSE_SECONDS,
    )
    app = FastStream(broker, logger=None)
    connection = await broker.connect()
    # Only now: at the start a failure to connect must surface, so that it is logged.
    connection.options["max_reconnect_attempts"] = -1
    guard(connection)
    try:
        await app.start()
        closing = Closing(monitoring.finish_seconds)
        checks: Checks = {"NATS": partial(_ping, connection)}
        with HEALTH.running(name, checks):
            log.info("started")
            yield Bus(name, settings, broker, connection, disconnected, monitoring, closing, checks)
    finally:
        await _stop(app, connection)


async def _stop(app: FastStream, connection: Client) -> None:
    with contextlib.suppress(nats.errors.Error, OSError):
        async with asyncio.timeout(CLOSE_SECONDS):
            await app.stop()
    await close_nats(connection)


async def _ping(connection: Client) -> None:
    if not connection.is_connected:
        raise ConnectionError("the connection to NATS was lost")
    await connection.flush()


async def _drain(subscriber: Any) -> None:
    """Leave its queue group, and handle what the server had sent by then."""
    subscription, subscriber.subscription = subscriber.subscription, None
    await subscription.drain()


async def _raw_message(message: StreamMessage[Msg]) -> Msg:
    return message.raw_message
