"""The worktree in which an agent does a task."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from taskloom_services.dispatcher.git import ownership, recovery
from taskloom_services.dispatcher.git.branch import Branch, Dependency
from taskloom_services.dispatcher.git.checkout import Checkout, discard
from taskloom_services.dispatcher.git.commands import end_leftovers
from taskloom_services.dispatcher.git.dependencies import Conflict, bring_in
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.remote import Remote, obtain
from taskloom_services.dispatcher.git.repository import Repository
from taskloom_services.dispatcher.git.saving import UNFINISHED_WORK, save
from taskloom_services.dispatcher.git.snapshot import submodules_with_work


@dataclass(frozen=True)
class Removal:
    commit: str | None = None
    """The branch's tip, if the task has a branch."""
    kept_because: str | None = None
    """Why the folder is still there. Trying again will not help until a person has been."""


@dataclass(frozen=True)
class Worktree:
    repository: Repository
    path: Path
    """Outside the user's checkout. It may differ from one launch of the task to the next."""
    branch: Branch
    remote: Remote | None = None
    """Through which commits pass between machines. Without one, nothing is pushed or fetched."""

    async def prepare(self, dependencies: Sequence[Dependency] = ()) -> Conflict | None:
        """Create the worktree unless it is there, and merge the dependencies that it lacks.

        A new branch starts at the base; one from an earlier launch is taken over with its work.
        Call it again, between the agent's turns, to bring in new dependencies. Raises BranchTaken.
        """
        repository, branch = self.repository, self.branch
        async with self._opened() as checkout:
            commits = {each.task: each.commit for each in dependencies}
            await obtain(repository, commits, self.remote)
            shared = await self.remote.fetch_task(repository, branch) if self.remote else None
            has_work = checkout is not None or await ownership.claim(repository, branch, shared)
            if checkout is None:
                if has_work:
                    await self._take_over()
                checkout = await self._add()
            await repository.pin(branch.inputs, commits.values())
            if shared and not await repository.refs(f"{branch.recorded}{shared}"):
                elsewhere = Dependency(f"{branch.task} on another machine", shared)
                dependencies = [elsewhere, *dependencies]
            return await bring_in(checkout, branch, dependencies, has_work=has_work)

    async def commit(self, message: str) -> str:
        """Commit whatever is uncommitted, share it through the remote, and give the commit."""
        async with self._opened() as checkout:
            commit = await self._record(checkout, message)
            if commit is None:
                raise GitError(f"Both the worktree {self.path} and {self.branch.name} are gone.")
            if self.remote:
                await self.remote.push(self.repository, self.branch, commit)
            return commit

    async def remove(self, message: str = UNFINISHED_WORK) -> Removal:
        """Commit what is uncommitted and delete the worktree. End the agent's processes first.

        It needs no network and no credential. To share the last edits too, `commit` first.
        """
        await end_leftovers(self.path)
        async with self._opened() as checkout:
            return await self._remove(checkout, message)

    @contextlib.asynccontextmanager
    async def _opened(self) -> AsyncIterator[Checkout | None]:
        async with self.repository.changing(self.branch):
            yield await self._recover()

    async def _recover(self) -> Checkout | None:
        checkout = await Checkout.recover(self.repository, self.path, self.branch.namespace)
        await recovery.clear_stale_locks(self.repository, self.branch, checkout)
        if checkout:
            await recovery.undo_interrupted_merge(checkout, self.branch)
        return checkout

    async def _add(self) -> Checkout:
        async with self.repository.changing_worktrees():
            checkout = await Checkout.add(self.repository, self.path, self.branch.name)
        await checkout.fill(self.branch.namespace)
        return checkout

    async def _take_over(self) -> None:
        """An abandoned launch leaves its worktree, with the branch checked out."""
        if holder := await ownership.checked_out_at(self.repository, self.branch):
            found = Checkout.find(self.repository, holder)
            if not found or not (found.belongs_to(self.branch.namespace) or found.is_abandoned):
                raise ownership.in_use(self.branch, holder)
            earlier = replace(self, path=holder)
            if (await earlier._remove(await earlier._recover(), UNFINISHED_WORK)).kept_because:
                raise ownership.in_use(self.branch, holder)

    async def _record(self, checkout: Checkout | None, message: str) -> str | None:
        if checkout:
            commit = await save(checkout, self.branch, message)
        else:
            refs = await self.repository.refs(self.branch.ref, self.branch.claim)
            if self.branch.claim not in refs or self.branch.ref not in refs:
                return None
            commit = refs[self.branch.ref]
        await self.repository.pin(self.branch.recorded, [commit])
        return commit

    async def _remove(self, checkout: Checkout | None, message: str) -> Removal:
        commit = await self._record(checkout, message)
        if checkout and (unsaved := await submodules_with_work(checkout)):
            reason = f"{self.path} has work in submodules that is not pushed: {', '.join(unsaved)}."
            return Removal(commit, reason)
        if checkout:
            await discard(self.repository, self.path)
        elif self.path.exists():
            return Removal(commit, f"{self.path} is no longer a worktree of the repository.")
        return Removal(commit)
