"""Bringing the work of a task's dependencies into its worktree."""

from collections.abc import Sequence
from dataclasses import dataclass

from taskloom_services.dispatcher.git.branch import Branch, Dependency
from taskloom_services.dispatcher.git.checkout import Checkout
from taskloom_services.dispatcher.git.merging import merge, name_files
from taskloom_services.dispatcher.git.program import Git, printable
from taskloom_services.dispatcher.git.recovery import merging
from taskloom_services.dispatcher.git.saving import UNFINISHED_WORK, merge_heads, save


@dataclass(frozen=True)
class Conflict:
    """A merge that was left for the agent to finish. `str` of it is worded for the prompt."""

    dependency: Dependency
    files: Sequence[str]
    merged: Sequence[Dependency]
    unmerged: Sequence[Dependency]
    """Those that were not tried, since git allows one merge at a time."""

    def __str__(self) -> str:
        others = "".join(f", {each.task}" for each in self.merged)
        lines = [
            f"The work of {self.dependency.task} conflicts with what this branch already had "
            f"(its base and earlier commits{others}) in: {name_files(self.files)}.",
            "Resolve the conflict first, leaving no conflict markers, and commit.",
        ]
        if self.unmerged:
            lines.append("Then merge the dependencies that are not merged yet:")
            lines += [
                f"  git merge --no-edit {each.commit}  # {each.task}" for each in self.unmerged
            ]
        return "\n".join(lines)


async def bring_in(
    checkout: Checkout, branch: Branch, dependencies: Sequence[Dependency], *, has_work: bool
) -> Conflict | None:
    """Merge them in order, up to the first conflict. With nothing new, nothing is touched."""
    git = checkout.git
    for position, dependency in enumerate(dependencies):
        files = []
        if not has_work or not await git.contains(branch.ref, dependency.commit):
            if has_work:
                await save(checkout, branch, UNFINISHED_WORK)
            with merging(checkout):
                if merge_heads(checkout):
                    await git("merge", "--abort")  # It is untouched, or it would have been saved.
                files = await merge(git, dependency.commit, f"Merge the work of {dependency.task}")
        if has_work and not files:
            # An earlier session may have ended with this conflict half resolved.
            files = await _marked_files(git, dependency)
        if files:
            before, after = dependencies[:position], dependencies[position + 1 :]
            return Conflict(dependency, files, before, after)
    return None


async def _marked_files(git: Git, dependency: Dependency) -> list[str]:
    marker = f">>>>>>> {dependency.commit}"
    return [printable(name) for name in await git.names("grep", "--no-color", "-lF", "-e", marker)]
