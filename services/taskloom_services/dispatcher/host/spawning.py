"""Starting a host's process."""

import asyncio
import contextlib
import os
import socket
import sys
from collections.abc import Mapping
from typing import Final

import msgspec

from taskloom import tls
from taskloom_services.dispatcher.host.folder import Folder

#: The agent can read its host's environment, so that holds only what Python and TLS need.
_HOST_VARIABLES: Final = (
    *("HOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)


def interpreter_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _HOST_VARIABLES if name in os.environ}
    return inherited | tls.variables()


async def spawn_host(folder: Folder, lock: int, environment: Mapping[str, str]) -> None:
    """The environment goes by standard input, so that the agent's API keys are never on disk."""
    # Not a pipe of asyncio's, which it closes unwritten if the starter has forked and ended first.
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            starter = await _start(folder, lock, theirs)
        ours.setblocking(False)
        with contextlib.suppress(ConnectionError):  # The host has died, as its status will show.
            variables = msgspec.json.encode(dict(environment))
            await asyncio.get_running_loop().sock_sendall(ours, variables)
            ours.shutdown(socket.SHUT_WR)
    await starter.wait()


async def _start(folder: Folder, lock: int, stdin: socket.socket) -> asyncio.subprocess.Process:
    """The socket listens before the host runs, so an order sent at once only waits its turn."""
    folder.socket.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, folder.log.open("ab") as log:
        with folder.socket_address() as address:
            listener.bind(address)
        listener.listen()
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", str(__package__), folder.path, str(listener.fileno())),
            cwd=folder.path,
            env=interpreter_environment(),
            stdin=stdin.fileno(),
            stdout=log,
            stderr=log,
            pass_fds=(lock, listener.fileno()),
            start_new_session=True,
        )
