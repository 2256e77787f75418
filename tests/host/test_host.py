"""What a host promises, whatever it runs."""

import asyncio
import os
import shutil
import signal
import stat

import psutil
import pytest

from taskloom_services.dispatcher.host.facts import Ending, Evidence, State
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.foundation.processes.identity import Identity
from tests.host.hosting import SCATTER, SCRIPTED_AGENT, script, take_turn, until
from tests.support import eventually


async def test_creating_a_launch_again_adopts_its_one_session(hosts):
    first, *others = await asyncio.gather(*(hosts.create(SCRIPTED_AGENT) for _ in range(3)))
    await first.started()
    others += [await hosts.create(SCRIPTED_AGENT), Host.find(hosts.root, "L1")]

    assert {(each.spec.token, each.status().pid) for each in others} == {
        (first.spec.token, first.status().pid)
    }
    assert len(hosts.heard("session/new")) == 1
    assert stat.S_IMODE((hosts.root / "L1").stat().st_mode) == 0o700
    assert Host.find(hosts.root, "L2") is None


async def test_an_ended_launch_starts_again_only_after_it_is_removed(hosts):
    host = await hosts.create(["no-such-agent"])
    failed = await host.started()
    assert failed.ending is Ending.NOT_STARTED
    assert "no-such-agent" in failed.reason
    await host.close()

    assert (await hosts.create(SCRIPTED_AGENT)).status() == failed
    assert (await host.prompt("d1", "")).evidence is Evidence.REFUSED
    await host.remove()
    assert (await hosts.scripted()).status().session_id == "scripted"


async def test_a_host_is_no_descendant_of_its_dispatcher_and_lacks_its_token(hosts, monkeypatch):
    monkeypatch.setenv("TASKLOOM_TOKEN", "the dispatcher's")
    hosts.root /= "deep" * 30
    host = await hosts.create(["true"], runtime="process")
    process = psutil.Process((await host.started()).pid)

    assert os.getpid() not in [parent.pid for parent in process.parents()]
    assert "TASKLOOM_TOKEN" not in process.environ()
    assert host.spec.token not in " ".join(process.cmdline())
    assert await host.resume()
    await host.remove()


async def test_a_process_host_loads_no_heavy_library(hosts):
    host = await hosts.create(["true"], runtime="process")
    mapped = [each.path for each in psutil.Process((await host.started()).pid).memory_maps()]

    assert [path for path in mapped if "pydantic" in path or "uvloop" in path] == []


@pytest.mark.parametrize("blow", [None, signal.SIGKILL, signal.SIGSTOP])
async def test_closing_ends_every_descendant_whatever_became_of_the_host(hosts, blow, monkeypatch):
    monkeypatch.setattr("taskloom_services.dispatcher.host.handle.CLOSE_SECONDS", 0.5)
    monkeypatch.setattr("taskloom_services.foundation.processes.tree.GRACE_SECONDS", 0.5)
    host = await hosts.scripted()
    await host.prompt("d1", script(["python", SCATTER], ["say", "Hi"], ["await cancel"]))
    processes = [*await hosts.scattered(), Identity.of(host.status().pid)]
    if blow:
        record = hosts.root / "L1" / "processes.json"
        await eventually(lambda: f"[{processes[3].pid}," in record.read_text())
        os.kill(host.status().pid, blow)

    await host.close()

    assert [each for each in processes if each.alive] == []
    assert host.status().ending is (Ending.LOST if blow else Ending.CLOSED)
    assert host.evidence("d1") is Evidence.ACCEPTED


async def test_closing_at_once_after_creating_leaves_nothing(hosts):
    host = await hosts.create(SCRIPTED_AGENT)
    await host.close()

    assert host.status().ending is Ending.CLOSED
    assert Identity.of(host.status().pid) is None


async def test_a_watcher_learns_that_the_host_was_killed(hosts):
    host = await hosts.create(["true"], runtime="process")
    watching = asyncio.create_task(until(host, lambda now: now.state is State.ENDED))
    os.kill((await host.started()).pid, signal.SIGKILL)

    assert (await watching).ending is Ending.LOST


async def test_a_host_whose_folder_is_deleted_ends_itself_and_its_agent(hosts):
    host = await hosts.scripted()
    await take_turn(host, "d1", script(["python", SCATTER]))
    processes = [*await hosts.scattered(), Identity.of(host.status().pid)]

    shutil.rmtree(hosts.root)

    assert await eventually(lambda: not any(each.alive for each in processes))


async def test_a_launch_id_cannot_name_another_folder(hosts):
    with pytest.raises(ValueError, match="cannot name"):
        await hosts.create(["true"], launch="../L1")
