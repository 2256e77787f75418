"""`taskloom backup` and `taskloom restore`, on real servers."""

import asyncio
import itertools
import os
from contextlib import closing
from dataclasses import replace

import pytest

from taskloom import Client
from taskloom.connection import token_file
from taskloom.launch import LaunchState
from taskloom_services.local import checks
from tests.support import eventually
from tests.support.local_server import LocalServer


async def keep_working(loom, rounds):
    previous = []
    for number in itertools.count():
        task = await loom.create(f"Task {number}", depends_on=previous, tags=["load"])
        await loom.note(task.id, f"Note {number}\twith a tab, a \\ and é")
        await loom.claim(task.id, start=True)
        await loom.complete(task.id, summary="Done")
        previous = [task.id]
        rounds.append(number)


async def whole_log(loom):
    events = []
    while page := (await loom.list_events(after=len(events))).events:
        events += page
    return events


async def register(loom, dispatcher):
    profile = {"agent": "fixer", "runtime": "process", "max_sessions": 2}
    await loom.command("agent.register", dispatcher=dispatcher, **profile)


@pytest.fixture(scope="module")
async def original(tmp_path_factory):
    """A server that was backed up under load, to `folder / "saved"`."""
    folder = tmp_path_factory.mktemp("original")
    with closing(LocalServer(folder / "home", folder)) as server:
        server.up()
        server.run("workspace", "create", "shop")
        url, token = server.connection["url"], server.connection["token"]
        async with Client.connect(url, token) as loom:
            dispatcher_token = (await loom.create_key("machine", "dispatcher")).token
            (folder / "dispatcher").write_text(dispatcher_token)
            async with Client.connect(url, dispatcher_token) as dispatcher:
                await register(dispatcher, "old")
            await loom.create("Launch me", task="assigned", assign_to="fixer")
            rounds = []
            load = [asyncio.create_task(keep_working(loom, rounds)) for _ in range(4)]
            await eventually(lambda: len(rounds) > 20)
            await asyncio.to_thread(server.run, "backup", "saved")
            for each in load:
                each.cancel()
        yield server


@pytest.fixture(scope="module")
def saved(original):
    return original.folder / "saved"


@pytest.fixture(scope="module")
async def restored(saved, tmp_path_factory):
    """Its first restore was killed when it had a database half made."""
    folder = tmp_path_factory.mktemp("restored")
    with closing(LocalServer(folder / "home", folder)) as server:
        first_try = server.popen("restore", str(saved))
        await eventually((server.home / "restore.partial/postgres/data/postmaster.pid").exists)
        first_try.kill()
        first_try.communicate()
        assert not (server.home / "postgres").exists()
        server.run("restore", str(saved))
        server.up()
        yield server


def test_a_backup_is_private_and_leaves_no_draft(saved):
    assert saved.stat().st_mode & 0o777 == 0o600
    assert list(saved.parent.glob(".saved*")) == []


async def test_a_backup_under_load_restores_tasks_links_and_notes_as_of_one_event(
    original, restored
):
    old_token = original.connection["token"]
    async with (
        Client.connect(original.connection["url"], old_token) as before,
        Client.connect(restored.connection["url"], old_token) as after,
    ):
        old_log, new_log = await whole_log(before), await whole_log(after)
        kept = [new for old, new in zip(old_log, new_log, strict=False) if old == new]
        assert kept == old_log[: len(kept)]
        assert 80 < len(kept) < len(old_log)
        assert not any(event.type.startswith("task.") for event in new_log[len(kept) :])

        latest = {event.subject: event for event in kept if event.type.startswith("task.")}
        for name, event in latest.items():
            task, source = await after.get(name), await before.get(name)
            assert (task.version, task.status) == (event.data["version"], event.data["status"])
            assert (task.title, task.depends_on) == (source.title, source.depends_on)
            assert task == source or task.version < source.version
            notes = (await before.list_notes(name)).notes
            earlier = [note for note in notes if note.seq <= len(kept)]
            assert (await after.list_notes(name)).notes == earlier
        assert (await after.list()).total == len(latest)
        assert sum((await after.board()).counts.values()) == len(latest)


async def test_the_restored_home_is_admin_of_every_workspace_and_goes_on_working(restored):
    token = token_file(restored.home, "shop").read_text().strip()

    assert restored.json("whoami")["caller"]["role"] == "admin"
    async with Client.connect(restored.connection["url"], token) as shop:
        head = (await shop.info()).seq
        await shop.create("After the restore")
        assert (await anext(aiter(shop.events(after=head)))).type == "task.created"


async def test_no_launch_starts_after_a_restore_until_a_person_resumes(original, restored):
    token = (original.folder / "dispatcher").read_text()
    async with Client.connect(restored.connection["url"], token) as dispatcher:
        await register(dispatcher, "new")
        [agent] = await dispatcher.list_agents()

        assert "restored" in agent.paused.message
        assert await dispatcher.list_launches("new") == []
        restored.run("resume", "fixer")
        [launch] = await dispatcher.list_launches("new")
        assert (launch.task, launch.state) == ("assigned", LaunchState.QUEUED)


def test_a_restore_overwrites_nothing_and_a_stopped_server_can_be_backed_up(restored, saved):
    restored.run("down")

    assert "already holds" in restored.run("restore", str(saved), status=1).stderr
    assert restored.json("backup", "again")["bytes"] > 0
    assert restored.strays() == []


@pytest.mark.parametrize("kept", ["postgres/data.old/PG_VERSION", "nats/jetstream/stream"])
def test_a_restore_refuses_a_home_with_what_an_old_server_left(server, saved, kept):
    path = server.home / kept
    path.parent.mkdir(parents=True)
    path.write_text("Old")

    complaint = server.run("restore", str(saved), status=1).stderr

    assert f"({kept.partition('/')[0]})" in complaint
    assert path.read_text() == "Old"


def test_a_restore_takes_the_place_of_an_empty_folder(server, saved):
    (server.home / "postgres").mkdir(parents=True)

    server.run("restore", str(saved))

    assert (server.home / "postgres/data/PG_VERSION").exists()


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda content: b"", "not a Taskloom backup"),
        (lambda content: b'{"id": "T-1"}\n', "not a Taskloom backup"),
        (lambda content: content[:500], "cut short"),
        (lambda content: content[:-10], "cut short"),
    ],
    ids=["empty", "other", "only its start", "all but its end"],
)
def test_a_wrong_or_truncated_file_restores_nothing(server, saved, spoil, complaint):
    (server.folder / "bad").write_bytes(spoil(saved.read_bytes()))

    assert complaint in server.run("restore", "bad", status=1).stderr
    assert not (server.home / "postgres").exists()


def test_a_failed_backup_keeps_the_file_that_was_there(server):
    (server.folder / "saved").write_text("Yesterday's")

    assert "no embedded database" in server.run("backup", "saved", status=1).stderr
    assert [path.read_text() for path in server.folder.glob("*saved*")] == ["Yesterday's"]


def test_a_backup_refuses_to_save_the_home_when_another_server_is_named(original, tmp_path):
    pointed = replace(original, variables={"TASKLOOM_URL": "https://localhost:1"})

    refused = pointed.run("backup", str(tmp_path / "wrong.backup"), status=1)

    assert "TASKLOOM_DATABASE_URL" in refused.stderr
    assert not (tmp_path / "wrong.backup").exists()


def test_a_backup_replaces_only_a_regular_file(server):
    os.mkfifo(server.folder / "pipe")

    assert "not a regular file" in server.run("backup", "pipe", status=1).stderr


async def test_the_operators_database_is_restored_only_when_empty(server, servers, saved):
    async with servers.database() as url:
        server.variables = {"TASKLOOM_DATABASE_URL": url}
        assert "no Taskloom data" in server.run("backup", "none", status=1).stderr

        assert sorted(server.json("restore", str(saved))["workspaces"]) == ["default", "shop"]
        assert "already has tables" in server.run("restore", str(saved), status=1).stderr

        async with checks.postgres_connection(url) as database:
            assert await database.fetchval("SELECT count(*) FROM tasks") > 20
            await database.execute("UPDATE _pogo_migration SET migration_id = '9999_later'")
        server.run("backup", "later")
    server.variables = {}

    assert "newer Taskloom" in server.run("restore", "later", status=1).stderr
