"""Work through every ready task with the Python client.

taskloom up --detach && taskloom plan examples/plan.yaml
python examples/worker.py
"""

import asyncio

from taskloom import Client


async def carry_out(brief: str) -> str:
    """Your agent goes here."""
    return f"Read a brief of {len(brief.split())} words."


async def main() -> None:
    async with Client.connect() as loom:
        # Each job is held under a lease: if this process dies, the task goes back to the pool.
        async for job in loom.work(until_done=True):
            brief = await job.brief()
            try:
                summary = await carry_out(brief.text)
            except Exception as error:
                await job.fail(repr(error))
            else:
                await job.complete(summary)
                print(f"Completed {job.id}: {job.task.title}")


if __name__ == "__main__":
    asyncio.run(main())
