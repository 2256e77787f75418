from dataclasses import dataclass, replace

import pytest

from taskloom.connection import Connection
from taskloom.tokens import Token
from taskloom_services.cli.gateway import Gateway
from taskloom_services.dispatcher.git import Branch, Dependency, Remote
from tests.git.machine import Machine
from tests.support import Team
from tests.support.repositories import commit, git, write
from tests.support.shell import Shell


@dataclass
class Sessions:
    """Does what a dispatcher and its agent would."""

    team: Team
    machine: Machine
    token: str

    async def add(self, name, files, *depends_on, **options):
        await self.team.admin.create(f"Title of {name}", task=name, depends_on=list(depends_on))
        await self.do(name, files, **options)

    async def do(self, name, files, *, recorded=True, approved=True):
        self.send("agent.register", agent="fixer", runtime="process", max_sessions=10)
        task = await self.team.admin.assign(name, "fixer")
        launch = {"task": name, "launch": task.dispatch.launches[-1].id}
        key = Token.generate(self.team.workspace)
        start = self.send("launch.reserve", step="start", secret_hash=key.secret_hash, **launch)
        branch = Branch.of(self.team.workspace, name, task.created_at)
        worktree = replace(self.machine.worktree(name), branch=branch)
        await worktree.prepare([Dependency(*each) for each in start["commits"].items()])
        session = {"repository": "checkout", "worktree": str(worktree.path)}
        self.send("launch.record", fence=start["fence"], session=session, **launch)
        agent = self.gateway(key.text)
        agent.command("task.claim", task=name, start=True)
        write(worktree.path, files)
        agent.command("task.submit", task=name, summary="Done")
        if recorded:
            fence = self.send("launch.reserve", step="commit", **launch)["fence"]
            self.send("launch.record", fence=fence, commit=await worktree.commit("Do it"), **launch)
        if approved:
            await self.team.admin.approve(name)

    def send(self, name, **fields):
        return self.gateway(self.token).command(name, dispatcher="desk", **fields)

    def gateway(self, token):
        return Gateway(Connection(self.team.env["TASKLOOM_URL"], token))


@pytest.fixture
async def sessions(team, machine):
    return Sessions(team, machine, await team.token_for("desk", "dispatcher"))


@pytest.fixture
def shell(team, machine, monkeypatch):
    monkeypatch.chdir(machine.checkout)
    return Shell(team.env)


async def refused_cleanly(shell, machine, line):
    before = machine.users_state()
    message = await shell.refused(line)
    assert machine.users_state() == before
    return message


async def test_a_task_lands_with_its_dependencies_and_only_once(sessions, shell, machine):
    await sessions.add("a", {"a": "1"})
    await sessions.add("b", {"b": "2"}, "a")
    commit(machine.checkout, {"mine": "3"})
    write(machine.checkout, {"untracked": "4"})

    assert "Landed b on main" in await shell.ok("land b")

    assert {*machine.files("main")} == {"README", "a", "b", "mine"}
    assert git(machine.checkout, "status", "--short") == "?? untracked"
    assert git(machine.checkout, "log", "-1", "--format=%s") == "Land b: Title of b"
    landed = machine.users_state()
    assert await shell.ok("land b") == "Already on main: b\n"
    assert machine.users_state() == landed


async def test_a_project_lands_in_dependency_order_once_all_of_it_is_done(
    sessions, shell, loom, machine
):
    names = ["last", "first", "by-hand", "dropped"]
    plan = [{"id": name, "title": name} for name in names]
    project = (await loom.create_project("Ship", plan)).project.id
    await loom.depend("last", ["first"])
    await loom.cancel("dropped")
    await loom.claim("by-hand", start=True)
    await loom.complete("by-hand", summary="Done")
    await sessions.do("first", {"x": "1"})
    assert "last is pending" in await refused_cleanly(shell, machine, f"land {project}")
    await sessions.do("last", {"x": "2"})

    result = await shell.json(f"land {project}")

    assert (result["landed"], result["without_commit"]) == (["first", "last"], ["by-hand"])
    assert (machine.checkout / "x").read_text() == "2"


async def test_a_conflict_lands_nothing_and_its_advice_works(sessions, shell, loom, machine):
    plan = [{"id": name, "title": name} for name in "ab"]
    project = (await loom.create_project("Ship", plan)).project.id
    await sessions.do("a", {"x": "a\n"})
    await sessions.do("b", {"x": "b\n"})

    message = await refused_cleanly(shell, machine, f"land {project}")

    assert "b conflicts with this checkout or the tasks before it in: x." in message
    for advice in message.split("`")[1::2]:
        git(machine.checkout, *advice.split()[1:], check=False)
    assert "merge is under way" in await shell.refused(f"land {project}")
    commit(machine.checkout, {"x": "both\n"})
    assert await shell.ok(f"land {project}") == "Already on main: a, b\n"


@pytest.mark.parametrize(
    ("file", "reason"),
    [("README", "uncommitted changes: README"), ("a", "would be overwritten")],
)
async def test_the_users_edits_stop_a_landing(sessions, shell, machine, file, reason):
    await sessions.add("a", {"a": "1"})
    write(machine.checkout, {file: "mine"})

    assert reason in await refused_cleanly(shell, machine, "land a")


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"approved": False}, "taskloom approve a"), ({"recorded": False}, "not recorded yet")],
)
async def test_work_that_is_not_ready_does_not_land(sessions, shell, machine, options, reason):
    await sessions.add("a", {"a": "1"}, **options)

    assert reason in await refused_cleanly(shell, machine, "land a")


async def test_conflict_markers_that_an_agent_ignored_do_not_land(
    sessions, shell, machine, monkeypatch
):
    await sessions.add("a", {"x": "a\n"})
    await sessions.add("b", {"x": "b\n"})
    await sessions.add("c", {"c": "1"}, "a", "b")
    (machine.checkout / "folder").mkdir()
    monkeypatch.chdir("folder")

    assert "conflict markers in: x" in await refused_cleanly(shell, machine, "land c")


async def test_work_from_another_machine_is_fetched_from_origin(sessions, shell, machine, tmp_path):
    git(tmp_path, "clone", "--bare", machine.checkout, "origin.git")
    git(tmp_path, "clone", "origin.git", "far")
    git(machine.checkout, "remote", "add", "origin", tmp_path / "origin.git")
    sessions.machine = await Machine.at(tmp_path / "far", Remote("origin"))
    await sessions.add("a", {"a": "1"})
    await sessions.add("b", {"b": "2"})

    assert await shell.ok("diff a --stat") == "a | +1 -0\n1 file changed, +1 -0\n"
    await shell.ok("land b")
    assert (machine.checkout / "b").exists()


async def test_a_diff_shows_control_characters_and_obeys_none(
    sessions, shell, machine, monkeypatch
):
    await sessions.add("a", {"a": "1"})
    await sessions.add("b", {"b\n\x1b": "\x1b]0;title\x07 \u202e\n"}, "a", approved=False)
    (machine.checkout / "folder").mkdir()
    monkeypatch.chdir("folder")

    assert (await shell.ok("diff b")).endswith("\n+\\x1b]0;title\\x07 \\u202e\n")
    assert await shell.ok("diff b --stat") == "b\\n\\x1b | +1 -0\n1 file changed, +1 -0\n"
    result = await shell.json("diff b")
    assert [file["path"] for file in result["files"]] == ["b\n\x1b"]
    assert (result["branch"], result["truncated"]) == ("taskloom/b", False)


@pytest.mark.parametrize("verb", ["land", "diff"])
async def test_a_task_that_had_no_session_has_nothing_to_show_or_land(team, loom, verb):
    await loom.create("By hand", task="a")
    await loom.claim("a", start=True)
    await loom.complete("a", summary="Done")

    assert "No session has handed over" in await Shell(team.env).refused(f"{verb} a")
