"""A user's checkout, and the tasks that a dispatcher works on beside it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from taskloom_services.dispatcher.git import Branch, Dependency, Remote, Repository, Worktree
from tests.support.repositories import git, write

CREATED_AT = datetime(2027, 1, 2, tzinfo=UTC)


@dataclass
class Machine:
    checkout: Path
    repository: Repository
    remote: Remote | None = None

    @classmethod
    async def at(cls, checkout, remote=None):
        return cls(checkout, await Repository.open(checkout), remote)

    def worktree(self, task, launch="first", workspace="default"):
        path = self.checkout.with_name(f"{self.checkout.name} launches") / f"{task}-{launch}"
        return Worktree(self.repository, path, Branch.of(workspace, task, CREATED_AT), self.remote)

    async def started(self, task, *dependencies):
        worktree = self.worktree(task)
        assert await worktree.prepare(dependencies) is None
        return worktree

    async def done(self, task, files, *dependencies):
        worktree = await self.started(task, *dependencies)
        write(worktree.path, files)
        commit = await worktree.commit(f"Do {task}")
        await worktree.remove()
        return Dependency(task, commit)

    def files(self, revision):
        names = git(self.checkout, "ls-tree", "-rz", "--name-only", revision).split("\0")[:-1]
        return {name: git(self.checkout, "show", f"{revision}:{name}") for name in names}

    def worktree_count(self):
        return len(git(self.checkout, "worktree", "list").splitlines()) - 1

    def users_state(self):
        """The bytes of the checkout's files, index, configuration, HEAD and branch."""
        files = [path for path in self.checkout.rglob("*") if ".git" not in path.parts]
        files += [self.checkout / ".git" / name for name in ("index", "config", "HEAD")]
        contents = {path: path.read_bytes() for path in files if path.is_file()}
        return contents, git(self.checkout, "rev-parse", "HEAD")
