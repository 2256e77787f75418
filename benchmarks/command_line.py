"""One-shot commands and a warm `up`, each timed from the process's start to its end."""

import time
from collections import defaultdict

from benchmarks.servers import taskloom_up

COMMAND_RUNS = 20
UP_RUNS = 5


async def time_command_line() -> dict[str, list[float]]:
    """Milliseconds for each run of each command."""
    timings = defaultdict(list)
    async with taskloom_up() as home:

        async def timed(*arguments: str) -> None:
            began = time.monotonic()
            await home.run(*arguments)
            timings[arguments[0]].append((time.monotonic() - began) * 1000)

        for number in range(1, COMMAND_RUNS + 1):
            await timed("add", f"Task {number}")
            await timed("ready")
            await timed("claim", f"T-{number}", "--start")
            await timed("show", f"T-{number}")
            await timed("complete", f"T-{number}")
            await timed("list")
            await timed("board")
        for _ in range(UP_RUNS):
            await home.run("down")
            await timed("up", "--detach", "--port", "0")
    return timings
