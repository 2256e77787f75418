"""Whose branch `taskloom/<task>` is. Task ids repeat between workspaces and homes."""

from pathlib import Path

from taskloom_services.dispatcher.git.branch import Branch
from taskloom_services.dispatcher.git.errors import BranchTaken
from taskloom_services.dispatcher.git.repository import Repository


async def claim(repository: Repository, branch: Branch, start: str | None) -> bool:
    """Make sure that the branch exists and is this task's, and say whether it has earlier work.

    A new one begins at `start`, or else at the base.
    """
    refs = await repository.refs(branch.ref, branch.namesakes)
    if branch.ref in refs:
        await _check_ours(repository, branch, refs)
        return True
    tip = start or await repository.base_commit()
    # The claim comes first: after a kill between the two, the branch would be nobody's.
    steps = ["start", f"update {branch.claim} {tip}"]
    steps += [f"delete {ref}" for ref in refs if ref.endswith("/claim") and ref != branch.claim]
    steps += [] if start else [f"update {branch.inputs}{tip} {tip}"]
    steps += ["commit", "start", f"create {branch.ref} {tip}", "commit", ""]
    await repository.git("update-ref", "-m", "taskloom: start", "--stdin", stdin="\n".join(steps))
    return start is not None


async def _check_ours(repository: Repository, branch: Branch, refs: dict[str, str]) -> None:
    # A claim outlives its branch. The log does not, and shows one that a person made again.
    log = await repository.git("log", "--walk-reflogs", "--format=%gs", branch.ref, "--")
    if branch.claim not in refs or log.rpartition("\n")[2].startswith("branch: Created"):
        raise BranchTaken(
            f"{repository.git.folder} already has a branch {branch.name}, which was not made "
            f"for this task {branch.task}.",
            f"Rename it with `git branch -m {branch.name} NEW-NAME`, or delete it.",
        )


async def checked_out_at(repository: Repository, branch: Branch) -> Path | None:
    async with repository.changing_worktrees():
        path = await repository.git("for-each-ref", "--format=%(worktreepath)", branch.ref)
    return Path(path) if path else None


def in_use(branch: Branch, path: Path) -> BranchTaken:
    return BranchTaken(
        f"The branch {branch.name} is checked out in {path}.",
        "Leave it there with `git switch --detach`, or switch to another branch.",
    )
