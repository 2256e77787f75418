"""Whatever a client puts around its requests, the services carry on and nobody else is touched."""

from collections.abc import AsyncIterator

import nats
import pytest

from tests.support import Stack, eventually
from tests.support.plain import Plain, header_block, next_json, request
from tests.trust.operating import service_connections

REQUESTS = {"commands": "task.claim_next", "queries": "task.list"}
PURGE = "$JS.API.STREAM.PURGE.EVENTS"


@pytest.fixture(autouse=True)
async def nobody_is_harmed(stack: Stack, plain: Plain, stranger: Plain) -> AsyncIterator[None]:
    async with await nats.connect(stack.services_nats_url) as services:

        async def has_event() -> bool:
            subject = f"taskloom.events.{stranger.workspace}.task.created"
            info = await services.jetstream().stream_info("EVENTS", subjects_filter=subject)
            return bool(info.state.subjects)

        await stranger.create("Before")
        await eventually(has_event)
        connected = await named_connections(stack)

        yield

        # These follow the hostile messages on the same connection, so those have been handled.
        await plain.create("Marker")
        assert "Marker" in await plain.titles()
        assert await has_event()
        assert stranger.replies.pending_msgs == 0
        assert await stranger.titles() == ["Before"]
        assert await named_connections(stack) == connected


async def named_connections(stack: Stack) -> set[tuple[str, int]]:
    listed = await service_connections(stack)
    return {(each["name"], each["cid"]) for each in listed if "name" in each}


async def test_a_reply_goes_only_to_the_subject_that_mirrors_the_request(
    plain: Plain, stranger: Plain
) -> None:
    for target in (PURGE, stranger.subject("replies"), stranger.subject("commands")):
        for kind, name in REQUESTS.items():
            await plain.nats.publish(plain.subject(kind), request(name), reply=target)
            assert (await next_json(plain.replies))["result"]["tasks"] == []


async def test_a_client_cannot_pose_as_the_server_with_status_headers(plain: Plain) -> None:
    stalled = f"Nats-Consumer-Stalled: {PURGE}"
    for headers in (
        header_block("Status: 100", "Description: Idle Heartbeat", stalled),
        header_block(stalled).replace(b"1.0", b"1.0 100 Idle Heartbeat"),
        header_block().replace(b"1.0", b"1.0 100 FlowControl Request"),
    ):
        for kind in REQUESTS:
            subject = plain.subject(kind).encode()
            await plain.send_raw(subject, b"", headers=headers, reply=PURGE.encode())
            assert (await next_json(plain.replies))["error"]["code"] == "INVALID_COMMAND"


async def test_a_request_with_malformed_headers_is_still_answered(plain: Plain) -> None:
    for headers in (b"NATS/1.0", b"NATS/1.0 \xff\xff\xff \xff\r\n\r\n"):
        for kind, name in REQUESTS.items():
            await plain.send_raw(plain.subject(kind).encode(), request(name), headers=headers)
            assert (await next_json(plain.replies))["ok"]


async def test_a_request_from_an_unusable_client_name_is_dropped(plain: Plain) -> None:
    to_any_client = await plain.subscribe(plain.subject("replies", client="*"))
    for kind, name in REQUESTS.items():
        prefix = plain.subject(kind, client="").encode()
        longest = b"x" * (4092 - len(prefix))
        for client in (b"\xff", b"a\x0bb", b"a\x0c1", b"a\x00b", b"*", b"x" * 65, longest):
            await plain.send_raw(prefix + client, request(name))

        marker = await plain.ask(kind, name)
        assert await next_json(to_any_client) == marker


async def test_a_reply_subject_that_is_not_text_is_ignored(plain: Plain) -> None:
    for reply in (b"\xff", b"a\x0bb"):
        await plain.send_raw(plain.subject("queries").encode(), request("task.list"), reply=reply)
        assert (await next_json(plain.replies))["ok"]


async def test_a_message_trace_cannot_be_aimed_at_another_workspace(
    plain: Plain, stranger: Plain
) -> None:
    for target in (stranger.subject("commands"), stranger.subject("replies")):
        headers = {"Nats-Trace-Dest": target}
        await plain.nats.publish(plain.subject("queries"), request("task.list"), headers=headers)
        assert f'violation for publish to "{target.lower()}"' in await plain.next_error()


async def test_ids_that_one_workspace_has_used_suppress_nothing_in_another(
    stack: Stack, plain: Plain
) -> None:
    async with stack.team() as others:
        headers = {"Nats-Msg-Id": "shared"}
        body = request("task.create", id="shared", title="Ours")
        await plain.nats.publish(plain.subject("commands"), body, headers=headers)
        assert (await next_json(plain.replies))["ok"]

        theirs = await others.admin.create("Theirs", command_id="shared")

    assert theirs.title == "Theirs"
