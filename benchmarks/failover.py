"""How long commands wait when one part of an installation is killed, or hangs."""

import asyncio
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from taskloom_services.local import SERVICES
from tests.cluster.installation import Installation
from tests.cluster.load import Load, every_service_works
from tests.cluster.nats_cluster import NODES

Loss = Callable[[str], AbstractAsyncContextManager[None]]

PARTS = ("services", "nats", "postgres")


async def failover(parts: tuple[str, ...] = PARTS) -> None:
    """Each service runs in two processes of its own."""
    print("failover: the longest wait of a command; the time until every service had worked")
    with tempfile.TemporaryDirectory(prefix="taskloom-bench-") as folder:
        layout = {service: [service] for service in SERVICES}
        async with (
            Installation.running(Path(folder), layout) as installation,
            Load.on(installation) as load,
        ):
            losses = (installation.killed, installation.paused)
            for service in SERVICES if "services" in parts else ():
                for lost in losses:
                    await measure(installation, load, lost, f"{service}-2")
            for node in NODES if "nats" in parts else ():
                for lost in losses:
                    await installation.nats.make_stream_leader(node)
                    await installation.nats.make_meta_leader(node)
                    await measure(installation, load, lost, node)
            if "postgres" in parts:
                await measure(installation, load, installation.deposed, "primary")


async def measure(installation: Installation, load: Load, lost: Loss, part: str) -> None:
    await load.flows()
    load.forget_waits()
    began = time.monotonic()
    async with lost(part):
        await load.flows()
        # Through each node, because NATS prefers the reader that is nearest to a client.
        nodes = (node for name, node in installation.nats.nodes.items() if name != part)
        await asyncio.gather(
            *(every_service_works(n.client_url, installation.token) for n in nodes)
        )
        working = time.monotonic() - began
        wait = load.longest_wait
    print(f"  {part:<12} {lost.__name__:<8}{wait:6.1f} s{working:6.1f} s", flush=True)
    await installation.until_whole()
