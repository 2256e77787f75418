"""Clearing up after a git that was killed, ours or the agent's."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Final

import psutil

from taskloom_services.dispatcher.git.branch import Branch
from taskloom_services.dispatcher.git.checkout import Checkout
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.merging import commit_tree
from taskloom_services.dispatcher.git.repository import Repository
from taskloom_services.dispatcher.git.snapshot import snapshot

PATIENCE_SECONDS: Final = 10
POLL_SECONDS: Final = 0.05

_MERGING_FILE: Final = "taskloom-merging"


async def clear_stale_locks(
    repository: Repository, branch: Branch, checkout: Checkout | None
) -> None:
    """The caller holds the branch's lock, so no git of ours is at work on these."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while found := await _lock_files(repository, branch, checkout):
        if not checkout or not await asyncio.to_thread(_git_runs_in, checkout.path):
            for lock in found:
                lock.unlink(missing_ok=True)
            return
        if time.monotonic() > give_up_at:
            raise GitError(f"A git in {checkout.path} holds {found[0]}.", "Let it finish.")
        await asyncio.sleep(POLL_SECONDS)


@contextlib.contextmanager
def merging(checkout: Checkout) -> Iterator[None]:
    """Marks a time in which the files may be half merged, and so are not the agent's edits."""
    marker = checkout.admin / _MERGING_FILE
    marker.touch()
    yield
    marker.unlink()


async def undo_interrupted_merge(checkout: Checkout, branch: Branch) -> None:
    if not (checkout.admin / _MERGING_FILE).exists():
        return
    git = checkout.git
    with merging(checkout):
        # Everything was committed before the merge, but somebody may have been here since.
        tree = await snapshot(checkout)
        if tree != await git.resolve("HEAD", "tree"):
            found = await commit_tree(git, tree, ["HEAD"], "Files found after a merge was cut off")
            await checkout.repository.pin(branch.rescued, [found])
        await git("read-tree", tree)
        await git("reset", "--quiet", "--hard")


async def _lock_files(
    repository: Repository, branch: Branch, checkout: Checkout | None
) -> list[Path]:
    found = list(repository.store.glob(f"{branch.namespace}**/*.lock"))
    on_branch = repository.store / f"{branch.ref}.lock"
    if on_branch.exists() and await repository.refs(branch.claim):
        found.append(on_branch)
    return [*found, *checkout.admin.glob("*.lock")] if checkout else found


def _git_runs_in(folder: Path) -> bool:
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name() == "git" and Path(process.cwd()).is_relative_to(folder):
                return True
    return False
