"""A process that outlives `work`, to end its commands even after a `kill -9`.

It reads which commands run from a pipe, and the kernel closes that pipe however `work` ends.
"""

import asyncio
import contextlib
import subprocess
import sys
from collections.abc import Iterable, Iterator

from taskloom_services.foundation.processes.tree import ProcessTree


class Watchdog:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    @contextlib.contextmanager
    def guarding(self, tree: ProcessTree) -> Iterator[None]:
        """After an exception the tree stays guarded, as it may still be running."""
        self._tell(f"guard {tree.session} {tree.mark}")
        yield
        self._tell(f"forget {tree.session} {tree.mark}")

    def close(self) -> None:
        self._process.communicate()

    def _tell(self, line: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(f"{line}\n".encode())


def _left_running(lines: Iterable[str]) -> set[ProcessTree]:
    trees: set[ProcessTree] = set()
    for order, session, mark in map(str.split, lines):
        (trees.add if order == "guard" else trees.discard)(ProcessTree(int(session), mark))
    return trees


async def _end(trees: Iterable[ProcessTree]) -> None:
    await asyncio.gather(*(tree.end() for tree in trees))


if __name__ == "__main__":
    asyncio.run(_end(_left_running(sys.stdin)))
