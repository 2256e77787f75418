"""How long after a command is sent each of many SSE viewers has its event."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from benchmarks.percentiles import p50_and_p99
from benchmarks.servers import taskloom_up
from taskloom import Client

VIEWERS = 500
EVENTS = 100


async def viewers() -> None:
    print(f"viewers: p50 and p99 in ms, of {EVENTS} events", flush=True)
    milliseconds: list[float] = []
    async with taskloom_up() as home, contextlib.AsyncExitStack() as opened:
        url, token = home.connection["url"], home.connection["token"]
        loom = await opened.enter_async_context(Client.connect(url, token))
        streams = [await opened.enter_async_context(_stream(url, token)) for _ in range(VIEWERS)]
        for number in range(EVENTS):
            task = f"watched-{number}"
            seen = asyncio.gather(*(_seen_at(stream, task) for stream in streams))
            sent_at = time.perf_counter()
            await loom.create("Watch this", task=task)
            milliseconds += [(seen_at - sent_at) * 1000 for seen_at in await seen]
    print(f"  {VIEWERS} viewers{p50_and_p99(milliseconds)}")


@contextlib.asynccontextmanager
async def _stream(url: str, token: str) -> AsyncIterator[asyncio.StreamReader]:
    """A bare socket: an HTTP library's work for every viewer would be timed as the server's."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    with contextlib.closing(writer):
        headers = f"Host: {address.netloc}\r\nAuthorization: Bearer {token}\r\n"
        writer.write(f"GET /v1/events HTTP/1.1\r\n{headers}\r\n".encode())
        if b" 200 " not in (status := await reader.readline()):
            raise RuntimeError(f"a stream was refused: {status!r}")
        yield reader


async def _seen_at(stream: asyncio.StreamReader, task: str) -> float:
    await stream.readuntil(f'"subject":"{task}"'.encode())
    await stream.readuntil(b"\n\n")
    return time.perf_counter()
