"""A server whose writes have failed, as on a full disk, works again once they can succeed."""

import resource
import sys

import pytest

from tests.support.local_server import LocalServer


@pytest.mark.skipif(sys.platform != "linux", reason="Limits the files of another process")
def test_a_frozen_nats_is_replaced_by_a_supervisor_that_cannot_write_either(
    server: LocalServer,
) -> None:
    server.up()
    frozen = server.process("nats")
    frozen.rlimit(resource.RLIMIT_FSIZE, (1, 1))
    # The next NATS would inherit such a limit from the supervisor, so a folder blocks its record.
    record = server.home / "server.json"
    saved = record.read_bytes()
    record.unlink()
    record.mkdir()
    try:
        server.run("add", "Written after all")
    finally:
        record.rmdir()
        record.write_bytes(saved)

    assert not frozen.is_running()
    # A server that is on its way out would have finished the first command too.
    assert server.json("add", "And the next")["task"]["id"] == "T-2"
