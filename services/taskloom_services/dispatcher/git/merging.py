"""Merging: in a worktree, where a conflict can be left for the agent, and without one."""

from collections.abc import Sequence
from typing import Final

from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.program import ANY_STATUS, Git, printable

NAMED_FILES: Final = 20

#: Spelled out, since the user's configuration can set each the other way.
_PLAIN_MERGE: Final = (
    *("--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash"),
    *("--no-gpg-sign", "--no-verify-signatures", "--allow-unrelated-histories"),
)


def name_files(files: Sequence[str]) -> str:
    more = len(files) - NAMED_FILES
    return ", ".join(files[:NAMED_FILES]) + (f" and {more} more" if more > 0 else "")


async def merge(git: Git, commit: str, subject: str, *options: str) -> list[str]:
    """Merge into the worktree, and give the files that are left in conflict."""
    arguments = (*_PLAIN_MERGE, *options, f"--message={subject}", commit)
    output = await git.run("merge", *arguments, accept=ANY_STATUS)
    files = await unmerged_files(git) if output.status != 0 else []
    if output.status != 0 and not files:
        raise GitError(f"Cannot merge {commit} in {git.folder}: {output.complaint}")
    return files


async def unmerged_files(git: Git) -> list[str]:
    entries = await git.names("ls-files", "--unmerged")
    return sorted({printable(entry.partition("\t")[2]) for entry in entries})


async def merge_trees(git: Git, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The merged tree and the files in conflict, with no worktree involved."""
    options = ("--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories")
    tree, *files = await git.names("merge-tree", *options, ours, theirs)
    return tree, [printable(name) for name in files]


async def commit_tree(
    git: Git, tree: str, parents: Sequence[str], message: str, *, signed: bool = False
) -> str:
    options = [part for parent in parents for part in ("-p", parent)]
    signing = "--gpg-sign" if signed else "--no-gpg-sign"
    text = message.encode(errors="replace").decode().replace("\0", "").strip()
    return await git("commit-tree", signing, *options, tree, stdin=f"{text}\n")
