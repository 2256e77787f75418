"""The gateway's links, one for each key in use."""

import contextlib

import nats

from taskloom_services.gateway import relay


async def test_a_link_that_has_long_been_unused_is_closed(stack, monkeypatch):
    async with (
        await nats.connect(stack.services_nats_url) as connection,
        contextlib.aclosing(relay.Links(connection)) as links,
    ):
        first = await links.link("default", "first")
        await links.link("default", "second")
        assert not first.closed

        monkeypatch.setattr(relay, "UNUSED_SECONDS", 0)
        third = await links.link("default", "third")

        assert first.closed
        assert not third.closed
