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
    frozen, supervisor = server.process("nats"), server.process("supervisor")
    frozen.rlimit(resource.RLIMIT_FSIZE, (1, 1))
    # No limit here, since the next NATS would inherit it. A folder cannot be replaced by a file.
    record = server.home / "server.json"
    saved = record.read_bytes()
    record.unlink()
    record.mkdir()
    try:
        task = server.json("add", "Written after all")["task"]
    finally:
        record.rmdir()
        record.write_bytes(saved)

    assert task["title"] == "Written after all"
    assert (frozen.is_running(), supervisor.is_running()) == (False, True)
