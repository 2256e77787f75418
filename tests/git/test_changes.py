from taskloom_services.dispatcher.git import FileChange, own_changes
from tests.support.repositories import commit, git, write


async def changed(worktree, recorded):
    changes = await own_changes(worktree.repository, worktree.branch, recorded)
    return [file.path for file in changes.files]


async def test_a_diff_has_only_the_tasks_own_work_whatever_happens_later(machine):
    a, b = await machine.done("a", {"a": "1"}), await machine.done("b", {"b": "2"})
    worktree = await machine.started("c", a, b)
    write(worktree.path, {"first": "1"})
    first = await worktree.commit("Begin c")
    commit(machine.checkout, {"moved": "on"})
    await worktree.prepare([a, b, await machine.done("late", {"late": "3"})])
    write(worktree.path, {"second": "2"})
    second = await worktree.commit("Finish c")
    git(machine.checkout, "merge", second)

    assert await changed(worktree, first) == ["first"]
    assert await changed(worktree, second) == ["first", "second"]


async def test_resolving_a_conflict_counts_as_the_tasks_own_work(machine):
    a = await machine.done("a", {"x": "a\n", "a": "1"})
    b = await machine.done("b", {"x": "b\n", "b": "2"})
    worktree = machine.worktree("c")
    await worktree.prepare([a, b])
    write(worktree.path, {"x": "both\n"})

    assert await changed(worktree, await worktree.commit("Do c")) == ["x"]


async def test_a_large_patch_is_cut_at_a_line_while_the_stat_stays_whole(machine):
    worktree = await machine.started("a")
    write(worktree.path, {"large": "line\n" * 200_000, "picture": "\0"})
    (worktree.path / "README").rename(worktree.path / "READ\tME")
    recorded = await worktree.commit("Do a")

    changes = await own_changes(machine.repository, worktree.branch, recorded, most_bytes=1000)

    assert changes.truncated
    assert len(changes.patch) <= 1000
    assert changes.patch.endswith("+line\n")
    assert changes.files == [
        FileChange("READ\tME", 0, 0, renamed_from="README"),
        FileChange("large", 200_000, 0),
        FileChange("picture", None, None),
    ]
    assert changes.stat.endswith("picture | binary\n3 files changed, +200000 -0")


async def test_bytes_that_are_not_utf8_become_text_that_can_be_sent(machine):
    worktree = await machine.started("a")
    (worktree.path / "latin").write_bytes(b"caf\xe9\n")

    changes = await own_changes(machine.repository, worktree.branch, await worktree.commit("Do a"))

    assert changes.patch.endswith("+caf\ufffd\n")
