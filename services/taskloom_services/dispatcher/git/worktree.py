"""The worktree in which an agent does a task."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

from taskloom_services.dispatcher.git import ownership, recovery
from taskloom_services.dispatcher.git.branch import Branch, Dependency
from taskloom_services.dispatcher.git.checkout import Checkout, discard
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.merging import Conflict, marked_files, merge, unmerged_files
from taskloom_services.dispatcher.git.remote import Remote, obtain
from taskloom_services.dispatcher.git.repository import Repository
from taskloom_services.dispatcher.git.saving import merge_heads, save
from taskloom_services.dispatcher.git.snapshot import submodules_with_work

UNFINISHED: Final = "Save unfinished work"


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
        async with self._opened() as existing:
            commits = {each.task: each.commit for each in dependencies}
            await obtain(self.repository, commits, self.remote)
            if existing:
                await save(existing, self.branch, UNFINISHED)
            checkout, has_work, elsewhere = (existing, True, []) if existing else await self._add()
            await self.repository.pin(self.branch.inputs, commits.values())
            return await _bring_in(checkout, [*elsewhere, *dependencies], has_work)

    async def commit(self, message: str) -> str:
        """Commit whatever is uncommitted, share it through the remote, and give the commit."""
        async with self._opened() as checkout:
            commit = await self._record(checkout, message)
            if commit is None:
                raise GitError(f"Both the worktree {self.path} and {self.branch.name} are gone.")
            if self.remote:
                await self.remote.push(self.repository, self.branch, commit)
            return commit

    async def remove(self, message: str = UNFINISHED) -> Removal:
        """Commit what is uncommitted and delete the worktree, once its processes have ended.

        It needs no network and no credential. To share the last edits too, `commit` first.
        """
        async with self._opened() as checkout:
            return await self._remove(checkout, message)

    @contextlib.asynccontextmanager
    async def _opened(self) -> AsyncIterator[Checkout | None]:
        async with self.repository.changing(self.branch):
            yield await self._recover()

    async def _recover(self) -> Checkout | None:
        await recovery.clear_stale_locks(self.repository, self.branch, self.path)
        checkout = Checkout.find(self.repository, self.path)
        if checkout and checkout.is_for(self.branch):
            await recovery.undo_interrupted_merge(checkout, self.branch)
            return checkout
        if checkout and not checkout.is_abandoned:
            raise GitError(f"{self.path} is not the worktree of this task {self.branch.task}.")
        await discard(self.repository, self.path)
        return None

    async def _add(self) -> tuple[Checkout, bool, list[Dependency]]:
        """Also gives whether the branch has earlier work, and the task's work on other machines."""
        repository, branch = self.repository, self.branch
        shared = await self.remote.fetch_task(repository, branch) if self.remote else None
        if has_work := await ownership.claim(repository, branch, shared):
            await self._take_over()
        async with repository.changing_worktrees():
            checkout = await Checkout.add(repository, self.path, branch.name)
        await checkout.fill(branch)
        if shared and not await repository.refs(f"{branch.recorded}{shared}"):
            return checkout, has_work, [Dependency(f"{branch.task} on another machine", shared)]
        return checkout, has_work, []

    async def _take_over(self) -> None:
        """An abandoned launch leaves its worktree, with the branch checked out."""
        if holder := await ownership.checked_out_at(self.repository, self.branch):
            found = Checkout.find(self.repository, holder)
            if not found or not (found.is_for(self.branch) or found.is_abandoned):
                raise ownership.in_use(self.branch, holder)
            earlier = replace(self, path=holder)
            if (await earlier._remove(await earlier._recover(), UNFINISHED)).kept_because:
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
        await discard(self.repository, self.path)
        return Removal(commit)


async def _bring_in(
    checkout: Checkout, dependencies: Sequence[Dependency], has_work: bool
) -> Conflict | None:
    git = checkout.git
    with recovery.merging(checkout):
        if merge_heads(checkout) and await unmerged_files(git):
            await git("merge", "--abort")  # Nobody has touched it, or it would have been saved.
        for position, dependency in enumerate(dependencies):
            files = await merge(git, dependency.commit, f"Merge the work of {dependency.task}")
            if has_work and not files:
                # An earlier session may have ended with this conflict half resolved.
                files = await marked_files(git, "HEAD", [dependency.commit])
            if files:
                before, after = dependencies[:position], dependencies[position + 1 :]
                return Conflict(dependency, files, before, after)
    return None
