"""What `taskloom up` costs, with both servers, while nobody asks anything of it."""

import asyncio

from benchmarks.cpu import CpuMeter
from benchmarks.memory import mebibytes
from benchmarks.servers import taskloom_up
from taskloom_services.local.home import Home

SETTLE_SECONDS = 5
SECONDS = 60


async def resting(seconds: float = SECONDS) -> None:
    print(f"resting: `taskloom up` for {seconds} s, after one task", flush=True)
    async with taskloom_up() as home:
        await home.run("add", "The only task")
        await asyncio.sleep(SETTLE_SECONDS)
        pids = home.pids | {"all": Home(home.folder).record().supervisor.pid}
        meter = CpuMeter(pids)
        await asyncio.sleep(seconds)
        used = meter.read()
        for name, pid in pids.items():
            print(f"  {name:<10}{used[name] / seconds:7.2%} of a core {mebibytes(pid):5.0f} MiB")
    print("  `all` includes the supervisor.")
