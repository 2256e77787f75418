"""Getting everything in a worktree onto the task's branch, whatever state the agent left."""

from typing import Final

from taskloom_services.dispatcher.git import ownership
from taskloom_services.dispatcher.git.branch import Branch
from taskloom_services.dispatcher.git.checkout import Checkout
from taskloom_services.dispatcher.git.merging import commit_tree, merge, unmerged_files
from taskloom_services.dispatcher.git.recovery import merging
from taskloom_services.dispatcher.git.snapshot import snapshot

UNFINISHED_WORK: Final = "Save unfinished work"

#: The commands that stop half way, by the folder in which each keeps its place.
_UNDER_WAY: Final = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "sequencer": "cherry-pick",
}


async def save(checkout: Checkout, branch: Branch, message: str) -> str:
    """Give the branch's new tip. No hook runs, and no other branch moves."""
    git = checkout.git
    tree = await snapshot(checkout)
    head = await git.resolve("HEAD")
    merged = merge_heads(checkout)
    on_branch = await git("branch", "--show-current") == branch.name
    if head and on_branch and merged and await _is_untouched_conflict(checkout, tree):
        return head  # Its markers are nobody's work, and the next launch meets the conflict anew.

    # After a kill below, MERGE_HEAD is still there although the merge is committed.
    others = [each for each in merged if not (head and await git.contains(head, each))]
    commit = head
    if not commit or others or tree != await git.resolve(commit, "tree"):
        commit = await commit_tree(git, tree, [head, *others] if head else others, message)
    await git("update-ref", *([] if on_branch else ["--no-deref"]), "HEAD", commit)
    await git("reset", "--quiet")
    for folder, command in _UNDER_WAY.items():
        if (checkout.admin / folder).exists():
            await git(command, "--quit")
    return commit if on_branch else await _return_to_branch(checkout, branch, commit)


def merge_heads(checkout: Checkout) -> list[str]:
    """What is being merged."""
    file = checkout.admin / "MERGE_HEAD"
    return file.read_text().split() if file.exists() else []


async def _is_untouched_conflict(checkout: Checkout, tree: str) -> bool:
    as_git_left_it = tree == await checkout.git.resolve("AUTO_MERGE", "tree")
    return as_git_left_it and bool(await unmerged_files(checkout.git))


async def _return_to_branch(checkout: Checkout, branch: Branch, commit: str) -> str:
    git, repository = checkout.git, checkout.repository
    if holder := await ownership.checked_out_at(repository, branch):
        raise ownership.in_use(branch, holder)
    await ownership.claim(repository, branch, commit)
    tip = await git("rev-parse", branch.ref)
    with merging(checkout):
        # Where the two differ, the files that the agent had before it are what it meant.
        if await merge(git, tip, f"Return to {branch.name}", "--strategy-option=ours"):
            await git("merge", "--abort")
            await merge(git, tip, f"Return to {branch.name}", "--strategy=ours")
    await git("update-ref", branch.ref, "HEAD", tip)
    await git("symbolic-ref", "HEAD", branch.ref)
    return await git("rev-parse", "HEAD")
