"""The JetStream streams. Everything in them can be lost without losing acknowledged work."""

from typing import Final

from nats.js import JetStreamContext
from nats.js.api import DiscardPolicy, PersistMode, RetentionPolicy, StreamConfig, SubjectTransform
from nats.js.errors import NotFoundError

from taskloom import limits, subjects

COMMANDS: Final = "COMMANDS"
EVENTS: Final = "EVENTS"
DEAD_LETTERS: Final = "DEAD_LETTERS"

#: From the reader to the projector: a query is waiting for a board to catch up.
BOARD_WANTED: Final = "taskloom.projector.wanted"

COMMANDS_BYTES: Final = 512 * limits.MIB
DEAD_LETTERS_BYTES: Final = 256 * limits.MIB
EVENTS_BYTES: Final = 256 * limits.MIB

_HOUR: Final = 60 * 60


def partition_prefix(partition: int | str) -> str:
    """What stands for `taskloom.commands` in the subject of a stored command."""
    return f"taskloom.partitions.{partition}"


def dead_letters(workspace: str, letter: str = "*") -> str:
    return f"taskloom.dead.{workspace}.{letter}"


def stream_configs(partitions: int, replicas: int) -> list[StreamConfig]:
    senders = f"{subjects.COMMANDS}.*.*.*"
    by_workspace = partition_prefix(f"{{{{partition({partitions},1)}}}}")
    return [
        # Clients write this stream's headers, so it must never allow rollups, schedules,
        # per-message TTLs or atomic batches: each lets one workspace touch another's commands.
        StreamConfig(
            name=COMMANDS,
            subjects=[senders],
            subject_transform=SubjectTransform(
                src=senders, dest=by_workspace + ".{{wildcard(1)}}.{{wildcard(2)}}.{{wildcard(3)}}"
            ),
            retention=RetentionPolicy.WORK_QUEUE,
            # An acknowledgement would go wherever the client's reply subject points.
            no_ack=True,
            # A command must not outlive the receipt that makes its redelivery harmless.
            max_age=limits.RECEIPT_HOURS * _HOUR,
            # Senders resend what is dropped. Refusing new commands instead would let one partition
            # that has no writer shut all the others out.
            max_bytes=COMMANDS_BYTES,
            discard=DiscardPolicy.OLD,
            num_replicas=replicas,
        ),
        StreamConfig(
            name=EVENTS,
            subjects=[f"{subjects.EVENTS}.>"],
            max_age=7 * 24 * _HOUR,
            max_bytes=EVENTS_BYTES,
            # It is a copy of the log, so it need not wait for the disk as commands do.
            persist_mode=PersistMode.ASYNC if replicas == 1 else None,
            num_replicas=replicas,
        ),
        StreamConfig(
            name=DEAD_LETTERS,
            subjects=[dead_letters("*")],
            max_msgs_per_subject=1,
            max_bytes=DEAD_LETTERS_BYTES,
            max_age=30 * 24 * _HOUR,
            num_replicas=replicas,
        ),
    ]


async def declare_streams(jetstream: JetStreamContext, partitions: int, replicas: int) -> None:
    """Replicas are only ever added, so that a service without the setting takes none away."""
    for config in stream_configs(partitions, replicas):
        try:
            existing = (await jetstream.stream_info(str(config.name))).config
        except NotFoundError:
            await jetstream.add_stream(config)
            continue
        if (existing.num_replicas or 1) > replicas:
            config = config.evolve(num_replicas=existing.num_replicas, persist_mode=None)
        if existing.persist_mode == PersistMode.ASYNC != config.persist_mode:
            # NATS can neither replicate a stream in this mode nor change its mode.
            await jetstream.delete_stream(str(config.name))
            await jetstream.add_stream(config)
        else:
            await jetstream.update_stream(config)
