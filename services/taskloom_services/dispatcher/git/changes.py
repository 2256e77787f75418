"""What a task itself changed, without its base and its dependencies' work."""

from dataclasses import dataclass
from typing import Final

from taskloom import limits
from taskloom_services.dispatcher.git.branch import Branch
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.merging import commit_tree, merge_trees
from taskloom_services.dispatcher.git.program import printable
from taskloom_services.dispatcher.git.remote import Remote, obtain
from taskloom_services.dispatcher.git.repository import Repository

PATCH_BYTES: Final = 64 * limits.KIB
LISTED_FILES: Final = 200


@dataclass(frozen=True)
class FileChange:
    path: str
    added: int | None
    """Lines. None for a binary file."""
    removed: int | None
    renamed_from: str | None = None

    def __str__(self) -> str:
        name = f"{self.renamed_from} => {self.path}" if self.renamed_from else self.path
        return f"{name} | " + ("binary" if self.added is None else f"+{self.added} -{self.removed}")


@dataclass(frozen=True)
class Changes:
    commit: str
    files: list[FileChange]
    patch: str
    truncated: bool
    """Whether the patch was cut at the limit."""

    @property
    def summary(self) -> str:
        added = sum(file.added or 0 for file in self.files)
        removed = sum(file.removed or 0 for file in self.files)
        count = len(self.files)
        return f"{count} file{'' if count == 1 else 's'} changed, +{added} -{removed}"

    @property
    def stat(self) -> str:
        """A line for each of the first files, and the totals of all."""
        return "\n".join([*map(str, self.files[:LISTED_FILES]), self.summary])


async def own_changes(
    repository: Repository,
    branch: Branch,
    commit: str,
    remote: Remote | None = None,
    *,
    most_bytes: int = PATCH_BYTES,
) -> Changes:
    """The same whenever it is asked: after the base has moved, and after the task has landed."""
    git = repository.git
    if remote and not await repository.refs(f"{branch.recorded}{commit}"):
        await remote.fetch_task(repository, branch)
    await obtain(repository, {branch.task: commit}, remote)
    compared = ("-r", "--find-renames", await _starting_point(repository, branch, commit), commit)
    files = _parse_numstat(await git.names("diff-tree", "--numstat", *compared))
    patch = await git.run("diff-tree", "--patch", *compared, most_bytes=most_bytes)
    text = patch.text[: patch.text.rfind("\n") + 1]
    return Changes(commit, files, printable(text), patch.cut)


async def _inputs_of(repository: Repository, branch: Branch, commit: str) -> list[str]:
    """The base and the dependencies that the commit has."""
    options = ("--format=%(objectname)", f"--merged={commit}")
    return (await repository.git("for-each-ref", *options, branch.inputs)).split()


async def _starting_point(repository: Repository, branch: Branch, commit: str) -> str:
    """The inputs merged. Conflicts stay in it, so that their resolution counts as own work."""
    git = repository.git
    inputs = await _inputs_of(repository, branch, commit)
    if not inputs:
        # The agent has rewritten the history that it was given.
        inputs = list((await repository.refs(branch.inputs)).values())
    if not inputs:
        raise GitError(
            f"{git.folder} has no record of where {branch.task} started.",
            "Use the repository that its session worked on, or one that shares its remote.",
        )
    point, *others = (await git("merge-base", "--independent", *inputs)).split()
    for other in others:
        tree, _ = await merge_trees(git, point, other)
        point = await commit_tree(git, tree, [point, other], "Starting point")
    return point


def _parse_numstat(fields: list[str]) -> list[FileChange]:
    files, remaining = [], map(printable, fields)
    for entry in remaining:
        added, removed, path = entry.split("\t", 2)
        old, new = (None, path) if path else (next(remaining), next(remaining))
        plus, minus = (None, None) if added == "-" else (int(added), int(removed))
        files.append(FileChange(new, plus, minus, old))
    return files
