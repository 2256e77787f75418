import asyncio
import itertools
import sys

import pytest

from taskloom_services.dispatcher.git import GitError, recovery, run_command
from taskloom_services.dispatcher.git.program import Git
from taskloom_services.foundation.processes.identity import Identity
from tests.support import eventually
from tests.support.environment import clean_environment
from tests.support.repositories import git, write


class Killed(BaseException):
    pass


@pytest.fixture
def killed(monkeypatch):
    """Runs an operation up to its nth git command, and says whether that cut it short."""

    async def run_until(last, operation):
        calls, run = itertools.count(), Git.run

        async def mortal(*arguments, **options):
            output = await run(*arguments, **options)
            if next(calls) == last:
                raise Killed
            return output

        with monkeypatch.context() as patch:
            patch.setattr(Git, "run", mortal)
            try:
                await operation
            except Killed:
                return True
        return False

    return run_until


def admin(machine, worktree):
    return machine.checkout / ".git" / "worktrees" / worktree.path.name


async def test_creation_resumes_after_a_kill_at_any_step(machine, killed):
    dependencies = [await machine.done(name, {name: name}) for name in "ab"]
    for step in itertools.count():
        worktree = machine.worktree(f"T-{step}")
        if not await killed(step, worktree.prepare(dependencies)):
            break

        assert await worktree.prepare(dependencies) is None
        assert {path.name for path in worktree.path.iterdir()} == {".git", "README", "a", "b"}
        assert git(worktree.path, "status", "--short") == ""
    assert machine.worktree_count() == step + 1 > 5


async def test_removal_loses_no_edit_after_a_kill_at_any_step(machine, killed):
    for step in itertools.count():
        worktree = await machine.started(f"T-{step}")
        git(worktree.path, "switch", "--detach")
        write(worktree.path, {"draft": "1"})
        if not await killed(step, worktree.remove()):
            break

        await worktree.remove()
        assert git(machine.checkout, "log", "--format=%s", f"main..{worktree.branch.name}") == (
            "Save unfinished work"
        )
        assert git(machine.checkout, "show", f"{worktree.branch.name}:draft") == "1"
    assert step > 5
    assert machine.worktree_count() == 0


async def test_a_worktree_that_git_had_only_begun_to_add_is_made_again(machine):
    worktree = await machine.started("a")
    for name in ("taskloom-owner", "index"):
        (admin(machine, worktree) / name).unlink()
    (admin(machine, worktree) / "commondir").write_text("")
    (worktree.path / "README").write_text("hel")

    await worktree.prepare()

    assert (worktree.path / "README").read_text() == "hello\n"


async def test_half_merged_files_are_set_aside_and_not_taken_for_the_agents(machine):
    a = await machine.done("a", {"a": "whole"})
    worktree = await machine.started("b")
    (admin(machine, worktree) / "taskloom-merging").touch()
    write(worktree.path, {"a": "wh"})

    assert await worktree.prepare([a]) is None

    [rescued] = await machine.repository.refs(worktree.branch.rescued)
    assert (machine.files("taskloom/b")["a"], machine.files(rescued)["a"]) == ("whole", "wh")


async def test_stale_locks_are_cleared_only_if_they_are_ours(machine):
    worktree = await machine.started("a")
    write(worktree.path, {"a": "1"})
    write(admin(machine, worktree), {"index.lock": "", "HEAD.lock": ""})
    write(machine.checkout / ".git", {"refs/heads/taskloom/a.lock": "", "index.lock": ""})

    assert "a" in machine.files(await worktree.commit("Do a"))
    assert (machine.checkout / ".git" / "index.lock").exists()


async def test_the_lock_of_a_git_that_is_still_running_is_respected(machine, monkeypatch):
    monkeypatch.setattr(recovery, "PATIENCE_SECONDS", 0)
    worktree = await machine.started("a")
    agents = await asyncio.create_subprocess_exec(
        "git", "update-index", "--stdin", cwd=worktree.path, stdin=asyncio.subprocess.PIPE
    )
    await eventually((admin(machine, worktree) / "index.lock").exists)

    with pytest.raises(GitError, match=r"holds .*index\.lock"):
        await worktree.commit("Do a")
    await agents.communicate(b"")


async def test_removal_ends_a_command_whose_dispatcher_was_killed(machine):
    worktree = await machine.started("a")
    program = (
        "import asyncio, os, pathlib, sys\n"
        f"from {run_command.__module__} import run_command\n"
        "setup = ['sh', '-c', 'echo $$ > pid; exec sleep 60']\n"
        "asyncio.run(run_command(setup, pathlib.Path(sys.argv[1]), os.environ, 60))"
    )
    dispatcher = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, worktree.path, env=clean_environment()
    )
    file = worktree.path / "pid"
    setup = Identity.of(int(await eventually(lambda: file.exists() and file.read_text())))
    dispatcher.kill()
    await dispatcher.wait()
    assert setup.alive

    await worktree.remove()

    assert not setup.alive
