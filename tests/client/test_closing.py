"""Closing a connection at the moment when it loses its server."""

import asyncio

import nats
import pytest

from taskloom.session import close_nats


@pytest.mark.parametrize("turns_of_the_loop", range(4))
async def test_closing_just_after_a_loss_does_not_cancel_the_caller(stack, turns_of_the_loop):
    lost = asyncio.Event()

    async def on_error(_error):
        lost.set()

    connection = await nats.connect(stack.services_nats_url, error_cb=on_error)

    async def close_after_the_loss():
        await lost.wait()
        for _ in range(turns_of_the_loop):
            await asyncio.sleep(0)
        await close_nats(connection)

    closing = asyncio.create_task(close_after_the_loss())
    connection._transport._io_writer.write_eof()  # The server answers by hanging up.
    await asyncio.wait([closing])

    assert not closing.cancelled()
    assert connection.is_closed
