"""The writer service: for each partition, stand by, take over, and write."""

import asyncio
import contextlib
from datetime import timedelta
from typing import Final, NoReturn

import structlog
from nats.js.api import ConsumerConfig
from nats.js.errors import NotFoundError

from taskloom import limits
from taskloom_services.foundation import streams
from taskloom_services.foundation.concurrency import together
from taskloom_services.foundation.database import Pool, sql
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.foundation.settings import SetupError
from taskloom_services.writer.fence import own_partition
from taskloom_services.writer.partition import PartitionWriter
from taskloom_services.writer.relay import Relay

#: Far more than one workspace may have waiting, or its backlog would keep the others' out.
UNACKNOWLEDGED_MESSAGES: Final = 10 * limits.WAITING_MESSAGES
#: Long, because a writer that takes over makes a new consumer and needs no redelivery.
REDELIVERY_SECONDS: Final = 600
UPKEEP_SECONDS: Final = 2
PRUNE_SECONDS: Final = 60
#: An hour more than is promised, and than a command can stay in the stream.
RECEIPT_AGE: Final = timedelta(hours=limits.RECEIPT_HOURS + 1)

_PRUNE: Final = sql("writer", "prune_receipts")

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def run(runtime: Runtime) -> None:
    existing = range(runtime.partitions)
    partitions = set(runtime.settings.writer_partitions or existing)
    if not partitions <= set(existing):
        raise SetupError(f"TASKLOOM_WRITER_PARTITIONS must be among {list(existing)}.")
    await runtime.declare_streams()
    await together(
        *(_write(runtime, partition) for partition in partitions),
        _prune_receipts(runtime.pool),
        runtime.fail_on_disconnect(),
    )


async def _write(runtime: Runtime, partition: int) -> None:
    async with own_partition(runtime.settings.dsn, partition) as fence:
        relay = Relay(runtime.nats, runtime.pool)
        writer = PartitionWriter(partition, fence, runtime.nats, relay)
        # The loop starts at once, so that a standby never takes a long resume for silence.
        await together(writer.run(), relay.run(), _feed(runtime, partition, writer, relay))


async def _feed(runtime: Runtime, partition: int, writer: PartitionWriter, relay: Relay) -> None:
    await relay.resume(partition)
    jetstream = runtime.nats.jetstream()
    name = f"writer-{partition}"
    # A kept consumer would deliver new messages before those that were not acknowledged.
    with contextlib.suppress(NotFoundError):
        await jetstream.delete_consumer(streams.COMMANDS, name)
    config = ConsumerConfig(
        durable_name=name,
        deliver_subject=runtime.nats.new_inbox(),
        max_ack_pending=UNACKNOWLEDGED_MESSAGES,
        ack_wait=REDELIVERY_SECONDS,
        mem_storage=True,
    )
    subject = f"{streams.partition_prefix(partition)}.>"
    await runtime.consume(streams.COMMANDS, subject, config, writer.receive)
    log.info("took over", partition=partition)
    while True:
        await relay.record()
        # A writer that was paused in mid-takeover may wake and replace our consumer.
        consumer = await jetstream.consumer_info(streams.COMMANDS, name, timeout=UPKEEP_SECONDS)
        if consumer.config.deliver_subject != config.deliver_subject:
            raise ConnectionError(f"the consumer {name} was replaced")
        await asyncio.sleep(UPKEEP_SECONDS)


async def _prune_receipts(pool: Pool) -> NoReturn:
    while True:
        while await pool.fetchval(_PRUNE, RECEIPT_AGE):
            pass
        await asyncio.sleep(PRUNE_SECONDS)
