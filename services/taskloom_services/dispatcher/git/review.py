"""A throwaway worktree at a recorded commit, for a reviewer or a check."""

from dataclasses import dataclass
from pathlib import Path

from taskloom_services.dispatcher.git.branch import Branch
from taskloom_services.dispatcher.git.checkout import Checkout, discard
from taskloom_services.dispatcher.git.commands import end_leftovers
from taskloom_services.dispatcher.git.remote import Remote, obtain
from taskloom_services.dispatcher.git.repository import Repository


@dataclass(frozen=True)
class ReviewTree:
    """It is on no branch, and nothing that is done in it is kept."""

    repository: Repository
    path: Path
    branch: Branch
    remote: Remote | None = None

    async def prepare(self, commit: str) -> None:
        """Make it hold the commit. One that is at that commit already is left as it is."""
        repository = self.repository
        async with repository.changing(self.branch):
            await obtain(repository, {self.branch.task: commit}, self.remote)
            found = await Checkout.recover(repository, self.path, self._owner)
            if found and await found.git.resolve("HEAD") == commit:
                return
            await discard(repository, self.path)
            async with repository.changing_worktrees():
                checkout = await Checkout.add(repository, self.path, "--detach", commit)
            await checkout.fill(self._owner)

    async def remove(self) -> None:
        await end_leftovers(self.path)
        async with self.repository.changing(self.branch):
            if await Checkout.recover(self.repository, self.path, self._owner):
                await discard(self.repository, self.path)

    @property
    def _owner(self) -> str:
        return f"{self.branch.namespace}review"
