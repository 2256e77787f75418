import shutil

import pytest

from tests.support.repositories import commit, git, new_repository, write


async def test_every_kind_of_edit_is_committed_once_with_its_message_as_text(machine):
    worktree = await machine.started("a")
    write(worktree.path, {"new/-file": "1", ".gitignore": "built", "built": "2"})
    (worktree.path / "README").unlink()
    message = "--amend $(touch x) `y`"

    recorded = await worktree.commit(message)

    assert machine.files(recorded) == {"new/-file": "1", ".gitignore": "built"}
    assert git(worktree.path, "log", "-1", "--format=%an: %s") == f"Taskloom: {message}"
    assert git(worktree.path, "status", "--short") == ""
    assert await worktree.commit("Again") == recorded


async def test_hooks_signing_and_merge_settings_get_in_nobodys_way(machine):
    for hook in ("pre-commit", "pre-merge-commit", "post-checkout", "reference-transaction"):
        write(machine.checkout, {f".git/hooks/{hook}": "#!/bin/sh\nexit 1\n"})
        (machine.checkout / ".git/hooks" / hook).chmod(0o755)
    settings = {"commit.gpgSign": "true", "gpg.program": "false", "merge.ff": "only"}
    for name, value in (settings | {"merge.verifySignatures": "true"}).items():
        git(machine.checkout, "config", name, value)

    a, b = await machine.done("a", {"a": "1"}), await machine.done("b", {"b": "2"})

    assert {*machine.files((await machine.done("c", {}, a, b)).commit)} == {"README", "a", "b"}


@pytest.mark.parametrize(
    "commands",
    [
        ["switch --detach main"],
        ["switch --create feature"],
        ["switch release"],
        ["switch --orphan fresh"],
        ["switch --detach", "branch -D taskloom/a"],
        ["rebase release"],
    ],
    ids=" and ".join,
)
async def test_work_reaches_the_branch_wherever_the_agent_left_head(machine, commands):
    git(machine.checkout, "switch", "--create", "release")
    release = commit(machine.checkout, {"README": "released\n"})
    git(machine.checkout, "switch", "main")
    worktree = await machine.started("a")
    commit(worktree.path, {"early": "1", "README": "early\n"})
    for command in commands:
        git(worktree.path, *command.split(), check=False)
    write(worktree.path, {"README": "last\n"})

    recorded = await worktree.commit("Do a")

    assert (
        machine.files("taskloom/a") == machine.files(recorded) == {"early": "1", "README": "last"}
    )
    assert git(worktree.path, "status").startswith("On branch taskloom/a\nnothing to commit")
    assert git(machine.checkout, "rev-parse", "release") == release


async def test_a_conflict_that_was_resolved_but_not_committed_becomes_a_merge(machine):
    a, b = await machine.done("a", {"x": "a\n"}), await machine.done("b", {"x": "b\n"})
    worktree = machine.worktree("c")
    await worktree.prepare([a, b])
    write(worktree.path, {"x": "both\n"})

    recorded = await worktree.commit("Do c")

    assert git(worktree.path, "log", "-1", "--format=%P", recorded) == f"{a.commit} {b.commit}"
    assert await worktree.prepare([a, b]) is None


async def test_the_files_of_nested_repositories_are_saved(machine):
    worktree = await machine.started("a")
    new_repository(worktree.path / "linked")
    git(worktree.path, "add", "linked")
    git(worktree.path, "init", "unborn/inner")
    git(worktree.path, "init", "unborn")
    write(worktree.path, {"unborn/a": "1", "unborn/inner/b": "2"})

    saved = machine.files((await worktree.remove()).commit)

    assert {*saved} == {"README", "linked/README", "unborn/a", "unborn/inner/b"}


@pytest.mark.parametrize("edited", [False, True])
async def test_a_worktree_is_kept_only_if_a_submodule_has_work_of_its_own(
    machine, tmp_path, edited
):
    library = new_repository(tmp_path / "library")
    worktree = await machine.started("a")
    git(worktree.path, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    if edited:
        commit(worktree.path / "lib", {"fix": "1"})

    removal = await worktree.remove()

    assert worktree.path.exists() == bool(removal.kept_because) == edited


async def test_removal_saves_the_edits_of_a_worktree_whose_git_file_is_gone(machine):
    worktree = await machine.started("a")
    write(worktree.path, {"cache/draft": "1"})
    (worktree.path / ".git").unlink()
    (worktree.path / "cache").chmod(0o555)

    removal = await worktree.remove()

    assert machine.files("taskloom/a")["cache/draft"] == "1"
    assert (list(worktree.path.parent.iterdir()), machine.worktree_count()) == ([], 0)
    assert await worktree.remove() == removal


async def test_a_worktree_that_was_deleted_is_made_again_from_its_branch(machine):
    worktree = await machine.started("a")
    tip = commit(worktree.path, {"a": "1"})
    shutil.rmtree(worktree.path)

    assert await worktree.commit("Do a") == tip
    await worktree.prepare()
    assert (worktree.path / "a").exists()


async def test_a_recorded_commit_outlives_a_rewrite_and_garbage_collection(machine):
    a = await machine.done("a", {"a": "1"})
    git(machine.checkout, "branch", "-D", "taskloom/a")
    git(machine.checkout, "gc", "--prune=now")

    assert machine.files(a.commit)["a"] == "1"
