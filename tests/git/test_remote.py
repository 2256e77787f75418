import pytest

from taskloom_services.dispatcher.git import Dependency, GitError, Remote, own_changes
from tests.git.machine import Machine
from tests.support.repositories import git, write


@pytest.fixture
def origin(machine, tmp_path):
    git(tmp_path, "clone", "--bare", machine.checkout, "origin.git")
    return tmp_path / "origin.git"


@pytest.fixture
async def machines(origin, tmp_path):
    for name in ("desk", "laptop"):
        git(tmp_path, "clone", "--no-local", origin, name)
    return [await Machine.at(tmp_path / name, Remote("origin")) for name in ("desk", "laptop")]


async def test_a_dependent_and_a_reviewer_on_another_machine_get_the_work(machines, origin):
    desk, laptop = machines
    a = await desk.done("a", {"a": "1"})
    b = await laptop.done("b", {"b": "2"}, a)

    changes = await own_changes(desk.repository, desk.worktree("b").branch, b.commit, desk.remote)

    assert [file.path for file in changes.files] == ["b"]
    assert {*desk.files(b.commit)} == {"README", "a", "b"}
    assert git(origin, "rev-parse", "taskloom/b") == b.commit


async def test_a_task_moves_between_machines_with_its_work(machines):
    desk, laptop = machines
    await desk.done("a", {"one": "1"})
    await laptop.done("a", {"two": "2"})

    last = await desk.done("a", {"three": "3"})

    assert {*desk.files(last.commit)} == {"README", "one", "two", "three"}


async def test_an_amended_commit_replaces_the_one_that_was_pushed(machines, origin):
    worktree = await machines[0].started("a")
    write(worktree.path, {"a": "1"})
    await worktree.commit("Do a")
    git(worktree.path, "commit", "--amend", "--message", "Do it better")

    assert await worktree.commit("Do a") == git(origin, "rev-parse", "taskloom/a")


async def test_somebody_elses_branch_on_the_remote_is_left_alone(machines, origin):
    desk, laptop = machines
    git(origin, "branch", "taskloom/a", "main")

    await laptop.started("b", await desk.done("a", {"a": "1"}))

    assert git(origin, "rev-parse", "taskloom/a") == git(origin, "rev-parse", "main")


async def test_a_commit_that_cannot_be_had_is_named_with_its_task(machine):
    with pytest.raises(GitError, match="commit of far, 111111111111, is not in"):
        await machine.worktree("a").prepare([Dependency("far", "1" * 40)])
