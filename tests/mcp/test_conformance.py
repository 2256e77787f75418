"""The protocol's own conformance suite, against `/mcp`."""

import asyncio
import contextlib
import os
import re
from urllib.parse import urlsplit

import pytest

from taskloom_services.local.ports import LOOPBACK

APPLICABLE = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-error",
    "resources-list",
    "dns-rebinding-protection",
]
#: The other scenarios, by how their names begin, each with the reason why it does not apply.
SKIPPED = {
    "logging-": "We do not offer logging.",
    "completion-": "We do not offer completions.",
    "prompts-": "We do not offer prompts.",
    "elicitation-": "No tool elicits.",
    "resources-subscribe": "We do not offer subscriptions.",
    "resources-unsubscribe": "We do not offer subscriptions.",
    "resources-read-": "It reads a test:// resource of the suite's example server.",
    "resources-templates-read": "It reads a test:// resource of the suite's example server.",
    "tools-call-": "It calls a test_ tool of the suite's example server.",
    "json-schema-2020-12": "It inspects a tool of the suite's example server.",
    "server-sse-": "It needs a session, and we keep none.",
}


@pytest.fixture(scope="module")
def conformance(node_tools):
    async def run(*arguments):
        process = await asyncio.create_subprocess_exec(
            node_tools / "conformance",
            *arguments,
            env=os.environ | {"PATH": os.pathsep.join([str(node_tools), *os.get_exec_path()])},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output = (await process.communicate())[0].decode()
        assert process.returncode == 0, output
        return output

    return run


@pytest.fixture(scope="module")
async def url(stack):
    """The suite cannot send a token, so a proxy adds one and changes nothing else."""
    request_line_end = b" HTTP/1.1\r\n"
    with_token = request_line_end + f"Authorization: Bearer {stack.token}\r\n".encode()

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while data := await reader.read(2**16):
                writer.write(data.replace(request_line_end, with_token))

    async def forward(from_suite, to_suite):
        gateway = urlsplit(stack.url)
        from_gateway, to_gateway = await asyncio.open_connection(gateway.hostname, gateway.port)
        await asyncio.gather(copy(from_suite, to_gateway), copy(from_gateway, to_suite))

    async with await asyncio.start_server(forward, LOOPBACK, 0) as proxy:
        yield f"http://{LOOPBACK}:{proxy.sockets[0].getsockname()[1]}/mcp"


@pytest.mark.parametrize("scenario", APPLICABLE)
async def test_a_scenario_that_applies_passes(conformance, url, scenario):
    report = await conformance("server", "--url", url, "--scenario", scenario)

    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", report), report


async def test_every_other_scenario_has_a_reason_to_be_skipped(conformance):
    scenarios = set(re.findall(r"- (\S+)", await conformance("list", "--server")))

    assert {each for each in scenarios if not each.startswith(tuple(SKIPPED))} <= set(APPLICABLE)
    assert scenarios >= set(APPLICABLE)
