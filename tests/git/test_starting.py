import asyncio

import pytest

from taskloom_services.dispatcher.git import (
    Branch,
    BranchTaken,
    Dependency,
    GitError,
    Repository,
    ReviewTree,
)
from tests.support.repositories import commit, git, write


async def test_a_repository_that_cannot_be_used_is_named_with_the_reason(machine, tmp_path):
    (tmp_path / "plain").mkdir()
    git(tmp_path, "init", "empty")

    for folder, base, reason in [
        ("absent", None, "does not exist"),
        ("plain", None, "not a git repository"),
        ("empty", None, "has no commits"),
        ("checkout", "develop", "no branch or commit 'develop'"),
        ("checkout", "--all", "no branch or commit '--all'"),
    ]:
        with pytest.raises(GitError, match=f"{folder}.*{reason}"):
            await Repository.open(tmp_path / folder, base)


@pytest.mark.parametrize("text", ["../up", "-f", "a b", "a..b", "a.lock", "a\n", "main:main", ""])
def test_text_is_never_taken_for_a_path_an_option_or_a_commit(text):
    with pytest.raises(GitError):
        Branch(text, "owner")
    with pytest.raises(GitError):
        Dependency("T-1", text)


async def test_a_worktree_starts_from_the_latest_base_and_its_dependencies(machine):
    a, b = await machine.done("a", {"a": "1"}), await machine.done("b", {"b": "2"})
    commit(machine.checkout, {"later": "3"})

    worktree = await machine.started("c", a, b)

    assert {path.name for path in worktree.path.iterdir()} == {".git", "README", "a", "b", "later"}
    assert git(worktree.path, "status", "--short", "--branch") == "## taskloom/c"


async def test_the_users_checkout_is_untouched_even_when_git_variables_point_at_it(
    machine, monkeypatch
):
    write(machine.checkout, {"README": "edited", "staged": "new"})
    git(machine.checkout, "add", "staged")
    before = machine.users_state()

    with monkeypatch.context() as as_in_a_hook:
        as_in_a_hook.setenv("GIT_INDEX_FILE", str(machine.checkout / ".git" / "index"))
        await machine.done("b", {"b": "2"}, await machine.done("a", {"a": "1"}))

    assert machine.users_state() == before


async def test_a_conflict_is_left_in_place_and_reported_each_time(machine):
    a, b = await machine.done("a", {"é x": "a\n"}), await machine.done("b", {"é x": "b\n"})
    c = await machine.done("c", {"c": "c"})
    worktree, later = machine.worktree("d"), machine.worktree("d", "second")

    conflict = await worktree.prepare([a, b, c])

    assert (conflict.dependency, conflict.files) == (b, ["é x"])
    assert (conflict.merged, conflict.unmerged) == ([a], [c])
    assert f"git merge --no-edit {c.commit}" in str(conflict)
    assert await worktree.prepare([a, b, c]) == conflict
    assert "<<<<<<<" in (worktree.path / "é x").read_text()
    assert machine.files((await worktree.remove()).commit)["é x"] == "a"
    assert await later.prepare([a, b, c]) == conflict


async def test_a_conflict_that_a_session_left_half_done_is_reported_to_the_next(machine):
    a, b = await machine.done("a", {"x": "a\n"}), await machine.done("b", {"x": "b\n"})
    worktree = machine.worktree("c")
    await worktree.prepare([a, b])
    write(worktree.path, {"mine": "1"})
    await worktree.remove()

    assert (await machine.worktree("c", "second").prepare([a, b])).files == ["x"]


async def test_a_new_dependency_is_brought_in_beside_uncommitted_edits(machine):
    worktree = await machine.started("b")
    write(worktree.path, {"README": "mine"})

    assert await worktree.prepare([await machine.done("a", {"a": "1"})]) is None
    assert machine.files("taskloom/b") == {"README": "mine", "a": "1"}


async def test_preparing_again_does_not_disturb_an_agent_at_work(machine):
    a = await machine.done("a", {"a": "1"})
    worktree = await machine.started("b", a)
    write(worktree.path, {"draft": "1"})

    await worktree.prepare([a])

    assert git(worktree.path, "status", "--short") == "?? draft"


async def test_a_later_launch_takes_over_the_branch_and_an_abandoned_worktrees_edits(machine):
    abandoned, later = await machine.started("a"), machine.worktree("a", "second")
    write(abandoned.path, {"draft": "1"})

    await later.prepare()
    await abandoned.remove()

    assert (later.path / "draft").read_text() == "1"
    assert machine.worktree_count() == 1


async def test_another_workspaces_branch_is_neither_inherited_nor_moved(machine):
    theirs = await machine.done("T-1", {"theirs": "1"})
    ours = machine.worktree("T-1", workspace="other")

    with pytest.raises(BranchTaken, match="git branch -m taskloom/T-1"):
        await ours.prepare()
    assert (await ours.remove()).commit is None
    assert git(machine.checkout, "rev-parse", "taskloom/T-1") == theirs.commit

    git(machine.checkout, "branch", "-m", "taskloom/T-1", "old")
    await ours.prepare()
    assert not (ours.path / "theirs").exists()
    with pytest.raises(BranchTaken):
        await machine.worktree("T-1", "second").prepare()


async def test_a_branch_that_the_user_has_checked_out_or_made_again_is_refused(machine):
    await machine.done("a", {"a": "1"})
    git(machine.checkout, "switch", "taskloom/a")
    with pytest.raises(BranchTaken, match="is checked out in"):
        await machine.worktree("a").prepare()

    git(machine.checkout, "switch", "main")
    git(machine.checkout, "branch", "-D", "taskloom/a")
    git(machine.checkout, "branch", "taskloom/a")
    with pytest.raises(BranchTaken, match="not made for this task"):
        await machine.worktree("a").prepare()


async def test_a_folder_with_other_files_is_neither_used_nor_deleted(machine):
    worktree = machine.worktree("a")
    write(worktree.path, {"precious": "1"})

    with pytest.raises(GitError, match="Move them away"):
        await worktree.prepare()

    assert (await worktree.remove()).kept_because
    assert (worktree.path / "precious").exists()


async def test_nothing_that_a_reviewer_does_reaches_the_branch(machine, tmp_path):
    worktree = await machine.started("a")
    write(worktree.path, {"a": "1"})
    recorded = await worktree.commit("Do a")
    review = ReviewTree(machine.repository, tmp_path / "review", worktree.branch)

    await review.prepare(recorded)
    assert (review.path / "a").read_text() == "1"
    commit(review.path, {"a": "2"})
    await review.remove()

    assert git(machine.checkout, "rev-parse", "taskloom/a") == recorded
    assert not review.path.exists()
    with pytest.raises(GitError, match="something else"):
        await ReviewTree(machine.repository, worktree.path, worktree.branch).remove()


async def test_fifty_sessions_share_one_repository(machine):
    root = await machine.done("root", {"root": "0"})

    done = await asyncio.gather(*(machine.done(f"T-{n}", {"n": str(n)}, root) for n in range(50)))

    own = [git(machine.checkout, "show", f"{each.commit}:n") for each in done]
    assert own == [str(n) for n in range(50)]
    assert machine.worktree_count() == 0
