"""Starting a session's host on a machine that is busy."""

import asyncio

from taskloom_services.dispatcher.host.facts import Spec, State
from taskloom_services.dispatcher.host.handle import Host


async def start_host(folder):
    spec = Spec(
        runtime="process",
        command=["/bin/true"],
        worktree=str(folder),
        task="a",
        agent="fixer",
        url="http://unused.invalid",
        token="unused",
    )
    host = await Host.create(folder, "L1", spec, {})
    try:
        return await host.started()
    finally:
        await host.remove()


async def test_a_host_gets_its_environment_though_its_starter_ended_first(tmp_path, monkeypatch):
    create = asyncio.create_subprocess_exec

    async def create_and_fall_behind(*command, **options):
        process = await create(*command, **options)
        await process.wait()
        return process

    monkeypatch.setattr(asyncio, "create_subprocess_exec", create_and_fall_behind)

    assert (await start_host(tmp_path)).state is State.IDLE


async def test_a_host_that_cannot_start_is_quoted_since_cleanup_deletes_its_log(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))

    assert "No module named" in (await start_host(tmp_path)).reason
