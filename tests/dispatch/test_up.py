"""The dispatcher beside the server."""

import pytest

from taskloom import Client
from tests.dispatch.site import HANG, Site
from tests.support import eventually
from tests.support.local_server import LocalServer


@pytest.fixture
def machine(tmp_path):
    site = Site(tmp_path)
    server = LocalServer(site.home, site.repository)
    yield site, server
    server.close()


async def test_up_launches_agents_and_down_leaves_no_process_and_loses_no_edit(machine):
    site, server = machine
    site.agent(script=HANG)

    assert server.json("up", "--detach", "--dispatch", "--port", "0")["agents"] == ["fixer"]
    server.run("add", "A task")
    server.run("assign", "T-1", "fixer")
    await site.hanging("T-1")
    server.process("dispatcher").kill()
    log = site.home / "logs" / "dispatcher.log"
    await eventually(lambda: log.read_text().count("started") == 2)
    server.run("down")

    assert (server.strays(), site.leftovers()) == ([], [])
    assert site.on_branch("T-1", "draft.txt") == "draft"


@pytest.mark.parametrize("start", [("up", "--detach", "--dispatch"), ("dispatch",)])
def test_wrong_profiles_are_named_before_anything_starts(machine, start):
    site, server = machine
    site.agent("lost", command=["no-such-program"])
    site.agent("homeless", repository="no-such-folder")

    complaint = server.run(*start, status=1).stderr

    assert "no-such-program" in complaint
    assert "no-such-folder" in complaint
    assert server.strays() == []


async def test_the_service_needs_no_database_and_outlives_a_lost_stream(own_stack, tmp_path):
    stack = await own_stack()
    async with Client.connect(stack.nats_url, stack.token) as loom:
        site = Site(tmp_path, loom)
        site.agent()
        await stack.start_process(
            "dispatcher", "dispatcher", dispatch_config=site.config, database_url=""
        )
        await eventually(loom.list_agents)

        await stack.restart_nats(wipe=True)
        await site.assign("a", review_required=False)
        await site.settled("a", "completed")

    assert site.on_branch("a", "a.txt") == "run 1"
