"""A worktree's files as a git tree, taken without touching its index."""

import contextlib
import shutil
from typing import Final

from taskloom_services.dispatcher.git.checkout import Checkout
from taskloom_services.dispatcher.git.program import Git

_GITLINK: Final = "160000 "


async def snapshot(checkout: Checkout) -> str:
    """Every file that is not ignored."""
    index = checkout.admin / "taskloom-index"
    index.unlink(missing_ok=True)
    with contextlib.suppress(FileNotFoundError):
        # With its time, by which git tells a file that changed just as it was staged.
        shutil.copy2(checkout.admin / "index", index)
    git = checkout.git.setting(GIT_INDEX_FILE=str(index))
    await _open_nested_repositories(checkout, git)
    await git("add", "--all", "--sparse")
    return await git("write-tree")


async def _open_nested_repositories(checkout: Checkout, git: Git) -> None:
    """Have git take their files. It would only point at a commit that goes with the worktree."""
    entries = await git.names("ls-files", "--stage")
    links = {entry.partition("\t")[2] for entry in entries if entry.startswith(_GITLINK)}
    strays = links - await submodules(checkout) if links else links
    if filled := [path for path in strays if (checkout.path / path / ".git").exists()]:
        await git("update-index", "--force-remove", "-z", "--stdin", stdin="\0".join([*filled, ""]))
    opened: set[str] = set()
    while True:
        untracked = await git.names("ls-files", "--others", "--exclude-standard")
        nested = {name for name in untracked if name.endswith("/")} - opened
        if not nested:
            return
        # Git looks inside a folder that has a tracked file. `add` then finds that file missing.
        empty = await git("hash-object", "-w", "--stdin")
        placeholders = "".join(f"100644 {empty}\t{each}.taskloom-none\0" for each in nested)
        await git("update-index", "-z", "--index-info", stdin=placeholders)
        opened |= nested


async def submodules(checkout: Checkout) -> set[str]:
    """The paths of the declared ones."""
    query = ("--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {entry.partition("\n")[2] for entry in await checkout.git.names("config", *query)}


async def submodules_with_work(checkout: Checkout) -> list[str]:
    """Those with edits or commits that exist nowhere else, which no commit of ours can hold."""
    found = []
    for path in sorted(await submodules(checkout)):
        if (checkout.path / path / ".git").exists():
            git = Git(checkout.path / path)
            unpushed = await git(
                "rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags"
            )
            if unpushed or await git("status", "--porcelain", "--untracked-files=normal"):
                found.append(path)
    return found
