"""The faults, and the order in which a seed deals them. Each mends itself before it returns."""

import asyncio
import shutil
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from taskloom_services.foundation.concurrency import first_of
from taskloom_services.local import DISPATCHER, SERVICES
from tests.chaos.rig import PARTITIONS, SERVERS, WRITERS
from tests.chaos.steps import until

FILL_DISK = "fill-disk"
MOST_AT_ONCE = 3
DOWN_SECONDS = (0, 1)
PAUSE_SECONDS = (0.2, 2.5)
FULL_SECONDS = (1, 3)
#: After a takeover, so that the paused writer wakes to a log that has moved on.
DEPOSED_SECONDS = (0.1, 1)


class Fault(NamedTuple):
    strike: Callable
    needs: frozenset[str]
    """The parts that no other fault may have at the same time."""


async def kill(name, rig, random):
    async with rig.killed(await _choose(name, rig, random)):
        await asyncio.sleep(random.uniform(*DOWN_SECONDS))


async def pause(name, rig, random):
    async with rig.paused(await _choose(name, rig, random)):
        await asyncio.sleep(random.uniform(*PAUSE_SECONDS))


async def cut(name, rig, random):
    if name != "writer":
        await rig.proxies[name].cut_after_commit()
        return
    # Whichever commits first, since the partitions may change hands meanwhile.
    await first_of(*(rig.proxies[each].cut_after_commit() for each in WRITERS))


async def delete_jetstream(rig, random):
    async with rig.killed("nats"):
        shutil.rmtree(rig.jetstream_store)


async def fill_disk(rig, random):
    with rig.disk.full():
        await asyncio.sleep(random.uniform(*FULL_SECONDS))


async def wake_deposed_writer(rig, random):
    owner = await _choose("writer", rig, random)

    async def replaced():
        owners = await rig.owners()
        return len(owners) == PARTITIONS and owner not in owners

    async with rig.paused(owner):
        await until(replaced)
        await asyncio.sleep(random.uniform(*DEPOSED_SECONDS))


async def _choose(name, rig, random):
    """Of the writers, one that owns a partition."""
    if name != "writer":
        return name
    return random.choice(await until(rig.owners))


def _fault(strike, *needs):
    return Fault(strike, frozenset(needs))


FAULTS = {
    **{
        f"{strike.__name__}-{name}": _fault(partial(strike, name), name)
        for strike in (kill, pause)
        for name in (*SERVICES, DISPATCHER, *SERVERS)
    },
    "cut-writer-postgres": _fault(partial(cut, "writer")),
    "cut-client-nats": _fault(partial(cut, "nats")),
    "cut-client-http": _fault(partial(cut, "gateway")),
    "delete-jetstream": _fault(delete_jetstream, "nats"),
    FILL_DISK: _fault(fill_disk, *SERVERS),
    "wake-deposed-writer": _fault(wake_deposed_writer, "writer"),
}


def deal(kinds, count, random):
    """Rounds of faults that strike together. No kind comes again until all have had their turn."""
    deck = []
    while kinds and len(deck) < count:
        deck += random.sample(kinds, len(kinds))
    del deck[count:]
    rounds = []
    while deck:
        chosen, size = [], random.randint(1, MOST_AT_ONCE)
        for kind in list(deck):
            if len(chosen) < size and all(_compatible(kind, other) for other in chosen):
                chosen.append(kind)
                deck.remove(kind)
        rounds.append(chosen)
    return rounds


def _compatible(kind, other):
    return kind != other and FAULTS[kind].needs.isdisjoint(FAULTS[other].needs)
