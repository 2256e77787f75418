"""Passing recorded commits between machines."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Final

from taskloom_services.dispatcher.git.branch import Branch, check_commit
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.repository import Repository

RETRY_PAUSES_SECONDS: Final = (0.1, 0.5)

#: Nothing but what is named moves: no tag, no remote-tracking branch, no FETCH_HEAD.
_FETCH: Final = (
    *("fetch", "--quiet", "--no-tags", "--no-prune", "--refmap="),
    *("--no-write-fetch-head", "--no-recurse-submodules"),
)
_PUSH: Final = ("push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")


@dataclass(frozen=True)
class Remote:
    address: str
    """A remote's name, or a URL."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """What git needs to authenticate: a credential's `environment`."""

    async def push(self, repository: Repository, branch: Branch, commit: str) -> None:
        """Share the commit. The branch goes too, unless somebody else has pushed to that name."""
        theirs = await self._list(repository, branch.ref, f"{branch.recorded}*")
        kept = [f"{prefix}*:{prefix}*" for prefix in (branch.inputs, branch.recorded)]
        refspecs, tip = [*kept, f"+{commit}:{branch.shared}"], theirs.get(branch.ref, "")
        if not tip or f"{branch.recorded}{tip}" in theirs:
            refspecs.append(f"{commit}:{branch.ref}")
        lease = f"--force-with-lease={branch.ref}:{tip}"
        await self._run(repository, (*_PUSH, lease), refspecs)

    async def push_if_new(self, repository: Repository, branch: Branch, commit: str) -> None:
        """Pushing an earlier commit again would make it the one that other machines go on from."""
        if not await self._list(repository, f"{branch.recorded}{commit}"):
            await self.push(repository, branch, commit)

    async def fetch_task(self, repository: Repository, branch: Branch) -> str | None:
        """Get what any machine has shared of the task, and give the latest commit."""
        if not (theirs := await self._list(repository, branch.shared, f"{branch.recorded}*")):
            return None
        refspecs = [f"{branch.inputs}*:{branch.inputs}*", *theirs.values()]
        await self._run(repository, _FETCH, refspecs)
        return theirs.get(branch.shared)

    async def fetch(self, repository: Repository, commits: Iterable[str]) -> None:
        await self._run(repository, _FETCH, commits)

    async def _list(self, repository: Repository, *patterns: str) -> dict[str, str]:
        listed = await self._run(repository, ("ls-remote",), patterns)
        return {ref: commit for commit, ref in (line.split("\t") for line in listed.splitlines())}

    async def _run(
        self, repository: Repository, command: Iterable[str], refs: Iterable[str]
    ) -> str:
        git = repository.git.setting(**self.variables)
        arguments = (*command, "--", self.address, *refs)
        # Besides the network, a worktree that is being added just now can fail a fetch.
        for pause in RETRY_PAUSES_SECONDS:
            try:
                return await git(*arguments)
            except GitError:
                await asyncio.sleep(pause)
        return await git(*arguments)


async def obtain(repository: Repository, commits: Mapping[str, str], remote: Remote | None) -> None:
    """Make sure that the repository has each task's commit."""
    missing = await _missing(repository, commits)
    if not missing:
        return
    task, commit = next(iter(missing.items()))
    problem = f"The commit of {task}, {commit[:12]}, is not in {repository.git.folder}"
    hint = "It was made in another repository, or by a dispatcher that pushes to no such remote."
    if remote is None:
        raise GitError(f"{problem}.", hint)
    try:
        await remote.fetch(repository, missing.values())
    except GitError as error:
        raise GitError(f"{problem}, and cannot be fetched: {error}", hint) from error


async def _missing(repository: Repository, commits: Mapping[str, str]) -> dict[str, str]:
    if not commits:
        return {}
    for commit in commits.values():
        check_commit(commit)
    asked = "\n".join([*commits.values(), ""])
    kinds = await repository.git("cat-file", "--batch-check=%(objecttype)", stdin=asked)
    answers = zip(commits.items(), kinds.splitlines(), strict=True)
    return {task: commit for (task, commit), kind in answers if kind != "commit"}
