"""The writer service: for each partition, stand by, take over, and write."""

import asyncio
import contextlib
from typing import Final, NoReturn

import nats.errors
import structlog

from taskloom_services.foundation.concurrency import first_of, together
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.foundation.settings import SetupError
from taskloom_services.writer.consumer import Consumer
from taskloom_services.writer.fence import Fence, own_partition
from taskloom_services.writer.partition import PartitionWriter
from taskloom_services.writer.peers import STAND_BACK_SECONDS, Peers
from taskloom_services.writer.pruning import keep_pruning
from taskloom_services.writer.relay import Relay

RECORD_SECONDS: Final = 2

_WAIT_FOR_REPLICAS: Final = sql("writer", "wait_for_replicas")

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def run(runtime: Runtime) -> None:
    existing = range(runtime.partitions)
    partitions = set(runtime.settings.writer_partitions or existing)
    if not partitions <= set(existing):
        raise SetupError(f"TASKLOOM_WRITER_PARTITIONS must be among {list(existing)}.")
    await runtime.declare_streams()
    peers = Peers(runtime, partitions)
    work = [_serve(runtime, partition, peers) for partition in partitions]
    # In a cluster the consumers outlive the node that we were connected to.
    if runtime.settings.stream_replicas == 1:
        work.append(runtime.fail_on_disconnect())
    if runtime.partitions > 1:  # Or there is nothing to spread.
        work.append(peers.run())
    await together(*work, keep_pruning(runtime.pool, runtime.settings.transcript_days))


async def _serve(runtime: Runtime, partition: int, peers: Peers) -> NoReturn:
    while True:
        async with own_partition(runtime.settings.dsn, partition) as fence:
            await first_of(_write(runtime, partition, fence), peers.own(partition))
        log.info("handed over", partition=partition)
        await asyncio.sleep(STAND_BACK_SECONDS)


async def _write(runtime: Runtime, partition: int, fence: Fence) -> None:
    relay = Relay(runtime.nats, runtime.pool)
    writer = PartitionWriter(partition, fence, runtime.nats, relay)

    async def feed() -> None:
        await fence.pool.execute(_WAIT_FOR_REPLICAS)
        await relay.resume(partition)
        consumer = Consumer(runtime, partition, on_break=writer.note_break)
        async with consumer.delivering(writer.receive), runtime.closing.step(writer.finish):
            log.info("took over", partition=partition)
            await together(consumer.watch(), _record_positions(relay))

    # The writer starts at once, so that a standby never takes a long resume for silence.
    await together(writer.run(), relay.run(), feed())


async def _record_positions(relay: Relay) -> NoReturn:
    while True:
        # Its flush is never answered if we move to another node meanwhile.
        with contextlib.suppress(nats.errors.FlushTimeoutError):
            await relay.record()
        await asyncio.sleep(RECORD_SECONDS)
