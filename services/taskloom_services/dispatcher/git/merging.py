"""Merging: in a worktree, where a conflict can be left for the agent, and without one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from taskloom_services.dispatcher.git.branch import Dependency
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.program import ANY_STATUS, Git, printable

NAMED_FILES: Final = 20

#: Spelled out, since the user's configuration can set each the other way.
_PLAIN_MERGE: Final = (
    *("--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash"),
    *("--no-gpg-sign", "--no-verify-signatures", "--allow-unrelated-histories"),
)


@dataclass(frozen=True)
class Conflict:
    """A merge that was left for the agent to finish. `str` of it is worded for the prompt."""

    dependency: Dependency
    files: Sequence[str]
    merged: Sequence[Dependency]
    unmerged: Sequence[Dependency]
    """Those that were not tried, since git allows one merge at a time."""

    def __str__(self) -> str:
        others = "".join(f", {each.task}" for each in self.merged)
        lines = [
            f"The work of {self.dependency.task} conflicts with what this branch already had "
            f"(its base and earlier commits{others}) in: {name_files(self.files)}.",
            "Resolve the conflict first, leaving no conflict markers, and commit.",
        ]
        if self.unmerged:
            lines.append("Then merge the dependencies that are not merged yet:")
            lines += [
                f"  git merge --no-edit {each.commit}  # {each.task}" for each in self.unmerged
            ]
        return "\n".join(lines)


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


async def marked_files(git: Git, commit: str, merged: Sequence[str]) -> list[str]:
    """The commit's files that still have the markers of a conflict with one of `merged`."""
    patterns = [part for each in merged for part in ("-e", f">>>>>>> {each}")]
    found = await git.names("grep", "--no-color", "-lF", *patterns, commit, "--") if merged else []
    return [printable(name.partition(":")[2]) for name in found]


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
