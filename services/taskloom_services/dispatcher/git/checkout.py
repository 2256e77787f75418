"""A linked worktree as files: adding one, finding it again, and deleting it."""

import asyncio
import contextlib
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self

from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.git.program import Git
from taskloom_services.dispatcher.git.repository import Repository
from taskloom_services.foundation.files import replace_file

#: Written last, so a worktree without it was never handed to anybody.
_OWNER_FILE: Final = "taskloom-owner"


@dataclass(frozen=True)
class Checkout:
    repository: Repository
    path: Path
    admin: Path
    """Its folder in the repository, with its HEAD and its index."""

    @classmethod
    def find(cls, repository: Repository, path: Path) -> Self | None:
        """Goes by the repository's list, since an agent can delete or replace `.git`."""
        path = path.resolve()
        for pointer in repository.store.glob("worktrees/*/gitdir"):
            with contextlib.suppress(FileNotFoundError):
                target = Path(pointer.read_text(errors="surrogateescape").removesuffix("\n"))
                if (pointer.parent / target.parent).resolve() == path:
                    return cls(repository, path, pointer.parent)
        return None

    @classmethod
    async def recover(cls, repository: Repository, path: Path, owner: str) -> Self | None:
        """The owner's worktree if it is whole. One half made or half deleted is cleared away."""
        found = cls.find(repository, path)
        if found and found.belongs_to(owner):
            return found
        if found and not found.is_abandoned:
            raise GitError(f"{path} is a worktree that was made for something else.")
        if found or _trash(path).exists():
            await discard(repository, path)
        return None

    @classmethod
    async def add(cls, repository: Repository, path: Path, *start: str) -> Self:
        """Register a worktree, with no files yet. The caller holds `changing_worktrees`."""
        target = _vacant(path)
        # Locked, or `git worktree prune` forgets it while its disk is not mounted.
        options = ("--quiet", "--no-checkout", "--lock", "--reason", "Taskloom")
        await repository.git("worktree", "add", *options, str(target), *start)
        checkout = cls.find(repository, target)
        assert checkout is not None, target
        return checkout

    @property
    def git(self) -> Git:
        git = Git(self.path, self.repository.git.variables)
        return git.setting(GIT_DIR=str(self.admin), GIT_WORK_TREE=str(self.path))

    def belongs_to(self, owner: str) -> bool:
        """Whether it was completed for this owner, and is still there."""
        file = self.admin / _OWNER_FILE
        return self.path.is_dir() and file.exists() and file.read_text() == owner

    @property
    def is_abandoned(self) -> bool:
        """Whether it is ours, and either half made or half deleted."""
        if (self.admin / _OWNER_FILE).exists():
            return not self.path.exists()
        lock = self.admin / "locked"
        return lock.exists() and lock.read_text().strip() == "Taskloom"

    async def fill(self, owner: str) -> None:
        await self.git("reset", "--quiet", "--hard")
        replace_file(self.admin / _OWNER_FILE, owner)


async def discard(repository: Repository, path: Path) -> None:
    """Delete the worktree, or what is left of it, with whatever is in it."""
    trash = _trash(path)
    await asyncio.to_thread(_delete, trash)
    async with repository.changing_worktrees():
        if checkout := Checkout.find(repository, path):
            # One rename: a worktree deleted in part would look like one with edits to commit.
            with contextlib.suppress(FileNotFoundError):
                checkout.path.rename(trash)
            (checkout.admin / "gitdir").unlink()
            _delete(checkout.admin)
    await asyncio.to_thread(_delete, trash)


def _vacant(path: Path) -> Path:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise GitError(f"{path} holds files that are not this task's.", "Move them away.")
    return path.resolve()


def _trash(path: Path) -> Path:
    return path.resolve().with_name(f".{path.name}.removed")


def _delete(folder: Path) -> None:
    if not folder.exists():
        return
    try:
        shutil.rmtree(folder)
    except PermissionError:
        for each in _folders(folder):
            each.chmod(stat.S_IRWXU)
        shutil.rmtree(folder)


def _folders(folder: Path) -> Iterator[Path]:
    yield folder
    for child in folder.iterdir():
        if child.is_dir() and not child.is_symlink():
            yield from _folders(child)
