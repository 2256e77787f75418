"""The user's repository. We change only its objects, our own refs and its list of worktrees."""

from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self

from taskloom_services.dispatcher.git.branch import Branch
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.program import ANY_STATUS, Git
from taskloom_services.foundation.locks import locked

#: The first with `merge-tree --write-tree`.
OLDEST_GIT: Final = (2, 38)

_FALLBACK_IDENTITY: Final = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": "Taskloom", "EMAIL": "taskloom@localhost"}.items()
}


@dataclass(frozen=True)
class Repository:
    git: Git
    store: Path
    """The `.git` folder that all of its worktrees share."""
    base: str

    @classmethod
    async def open(cls, path: Path, base: str | None = None, *, attended: bool = False) -> Self:
        """Check that tasks can start here. The default base is whatever is checked out.

        Open it once and keep it: the base is looked up afresh for each new branch.
        """
        git = Git(_existing_folder(path), attended=attended)
        await _check_version(git)
        found = await git.run(
            "rev-parse", "--path-format=absolute", "--git-common-dir", accept=ANY_STATUS
        )
        if found.status != 0:
            raise GitError(
                f"{path} is not a git repository that can be used ({found.complaint}).",
                "Name another, or run `git init` there and make a first commit.",
            )
        if (await git.run("var", "GIT_COMMITTER_IDENT", accept=ANY_STATUS)).status != 0:
            git = git.setting(**_FALLBACK_IDENTITY)
        repository = cls(git, Path(found.text.removesuffix("\n")), base or "HEAD")
        await repository.base_commit()
        return repository

    @property
    def identity(self) -> dict[str, str]:
        """The variables with which an agent can commit where git knows no name. Often none."""
        return dict(self.git.variables)

    async def base_commit(self) -> str:
        if commit := await self.git.resolve(self.base):
            return commit
        folder = self.git.folder
        if not await self.git("rev-list", "--max-count=1", "--all"):
            raise GitError(f"The repository {folder} has no commits.", "Make a first commit.")
        raise GitError(
            f"The repository {folder} has no branch or commit {self.base!r}.",
            "Set `base_branch` to one that `git branch --all` lists.",
        )

    async def refs(self, *prefixes: str) -> dict[str, str]:
        """Each ref that is, or is under, one of these, with its commit."""
        listed = await self.git("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listed.splitlines())

    async def pin(self, prefix: str, commits: Iterable[str]) -> None:
        """Keep the commits from garbage collection, whatever becomes of the branch."""
        if updates := "".join(f"update {prefix}{each} {each}\n" for each in set(commits)):
            await self.git("update-ref", "--stdin", stdin=updates)

    def changing_worktrees(self) -> AbstractAsyncContextManager[None]:
        """Git fails to list or add worktrees while another is half added."""
        return locked(self.store / "taskloom" / "worktrees")

    def changing(self, branch: Branch) -> AbstractAsyncContextManager[None]:
        return locked(self.store / "taskloom" / f"task-{branch.task}")


def _existing_folder(path: Path) -> Path:
    if not path.is_dir():
        raise GitError(f"The repository {path} does not exist.", "Correct `repository`.")
    return path.resolve()


async def _check_version(git: Git) -> None:
    version = (await git("version")).split()[2]
    if tuple(map(int, version.split(".")[:2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise GitError(f"git {version} is too old.", f"Install git {oldest} or later.")
