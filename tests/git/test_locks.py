import asyncio
import sys
from asyncio.subprocess import PIPE

from taskloom_services.foundation.locks import locked

#: Takes the lock, starts a child that lasts until its input ends, and dies.
DYING_HOLDER = """
import asyncio, os, pathlib, sys, uvloop
from taskloom_services.foundation import locks

async def main(lock):
    async with locks.locked(lock):
        child = ["sh", "-c", "echo started; cat; touch finished"]
        await asyncio.create_subprocess_exec(*child, cwd=lock.parent, pass_fds=locks.held.get())
        os._exit(0)

uvloop.run(main(pathlib.Path(sys.argv[1])))
"""


async def test_a_lock_is_held_until_the_child_of_a_dead_holder_has_finished(tmp_path):
    lock = tmp_path / "lock"
    holder = await asyncio.create_subprocess_exec(
        sys.executable, "-c", DYING_HOLDER, lock, stdin=PIPE, stdout=PIPE
    )
    await holder.stdout.readline()

    async def enter():
        async with locked(lock):
            return (tmp_path / "finished").exists()

    entered_afterwards, _ = await asyncio.gather(enter(), holder.communicate(b"end"))

    assert entered_afterwards
    assert not lock.exists()
