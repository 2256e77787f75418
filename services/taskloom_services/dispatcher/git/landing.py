"""Merging finished work into the user's checkout: all of it, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.merging import commit_tree, merge_trees, name_files
from taskloom_services.dispatcher.git.program import ANY_STATUS, Git, printable
from taskloom_services.dispatcher.git.remote import Remote, obtain
from taskloom_services.dispatcher.git.repository import Repository

_UNCHANGED: Final = "Your checkout is as it was."
#: How a conflict that was left for an agent ends: we merge by commit id, where people use names.
_OUR_MARKER: Final = "^>{7} [0-9a-f]{40,}"
_UNDER_WAY: Final = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


@dataclass(frozen=True)
class Work:
    task: str
    title: str
    commit: str


@dataclass(frozen=True)
class Landing:
    branch: str
    commit: str
    landed: list[str]
    already_landed: list[str]


async def land(repository: Repository, works: Sequence[Work], remote: Remote | None) -> Landing:
    """The merges are made aside, in the order given. The checkout then moves once, to the last."""
    git = repository.git
    await obtain(repository, {work.task: work.commit for work in works}, remote)
    start = tip = await git("rev-parse", "HEAD")
    new = [work for work in works if not await git.contains(start, work.commit)]
    if new:
        await _check_clean(git)
        signed = await git("config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
        for work in new:
            tip = await _merge(git, start, tip, work, signed)
        await _check_resolved(git, start, tip)
        await _move_checkout(git, tip)
    landed = [work.task for work in new]
    already = [work.task for work in works if work.task not in landed]
    return Landing(await git("branch", "--show-current") or "HEAD", tip, landed, already)


async def _check_clean(git: Git) -> None:
    if await git("rev-parse", "--is-inside-work-tree") != "true":
        raise GitError(f"{git.folder} is not a checkout.", "Run this where the work should land.")
    if operation := _under_way(Path(await git("rev-parse", "--absolute-git-dir"))):
        raise GitError(f"A {operation} is under way here.", "Finish or abort it, then land again.")
    if changed := await git.names("status", "--porcelain", "--no-renames", "--untracked-files=no"):
        files = name_files([printable(entry[3:]) for entry in changed])
        raise GitError(
            f"This checkout has uncommitted changes: {files}.",
            "Commit or stash them, then land again.",
        )


def _under_way(admin: Path) -> str | None:
    return next((name for file, name in _UNDER_WAY.items() if (admin / file).exists()), None)


async def _merge(git: Git, start: str, tip: str, work: Work, signed: bool) -> str:
    if await git.contains(tip, work.commit):
        return tip
    if await git.contains(work.commit, tip):
        return work.commit
    tree, conflicts = await merge_trees(git, tip, work.commit)
    if conflicts:
        other = "this checkout" if tip == start else "this checkout or the tasks before it"
        first = "" if tip == start else f"`git merge --ff-only {tip[:12]}` for those tasks, then "
        raise GitError(
            f"{work.task} conflicts with {other} in: {name_files(conflicts)}. {_UNCHANGED}",
            f"Run {first}`git merge {work.commit[:12]}`, resolve and commit, then land again.",
        )
    message = f"Land {work.task}: {work.title}"
    return await commit_tree(git, tree, [tip, work.commit], message, signed=signed)


async def _check_resolved(git: Git, start: str, tip: str) -> None:
    options = ("-r", "--name-only", "--pickaxe-regex", f"-S{_OUR_MARKER}")
    changed = await git.names("diff-tree", *options, start, tip)
    found = await git.names(
        "grep", "--no-color", "--full-name", "-lE", _OUR_MARKER, tip, "--", ":/"
    )
    if marked := [printable(name) for name in changed if f"{tip}:{name}" in found]:
        raise GitError(
            f"The work still has conflict markers in: {name_files(marked)}. {_UNCHANGED}",
            f"Reopen the task, or run `git merge --ff-only {tip[:12]}` and remove them yourself.",
        )


async def _move_checkout(git: Git, tip: str) -> None:
    options = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
    moved = await git.run("merge", *options, tip, accept=ANY_STATUS)
    if moved.status != 0:
        raise GitError(
            f"Git would not update the checkout: {moved.complaint}",
            f"{_UNCHANGED} Put that right, then land again.",
        )
