"""A task's branch and worktree.

    repository = await Repository.open(path, base)              # also the check at start
    branch = Branch.of(workspace, task.id, task.created_at)
    worktree = Worktree(repository, folder, branch, remote)     # does nothing yet

    conflict = await worktree.prepare([Dependency("T-1", commit)])  # again for later dependencies
    outcome = await run_command(profile.setup, folder, environment, seconds)    # or the check
    commit = await worktree.commit("Fix login")                 # pushed too, given a remote
    changes = await own_changes(repository, branch, commit)
    removal = await worktree.remove()

    await ReviewTree(repository, folder, branch, remote).prepare(commit)

Only the commit needs recording: the repository itself knows where the task's own work starts.
These objects hold no state, so make them again after a restart. Every operation may be repeated,
also after a kill at any point. A failure is a `GitError`, worded for the person who must mend it.
"""

from taskloom_services.dispatcher.git.branch import Branch, Dependency
from taskloom_services.dispatcher.git.changes import Changes, FileChange, own_changes
from taskloom_services.dispatcher.git.commands import Outcome, run_command
from taskloom_services.dispatcher.git.dependencies import Conflict
from taskloom_services.dispatcher.git.errors import BranchTaken, GitError
from taskloom_services.dispatcher.git.remote import Remote
from taskloom_services.dispatcher.git.repository import Repository
from taskloom_services.dispatcher.git.review import ReviewTree
from taskloom_services.dispatcher.git.worktree import Removal, Worktree

__all__ = [
    "Branch",
    "BranchTaken",
    "Changes",
    "Conflict",
    "Dependency",
    "FileChange",
    "GitError",
    "Outcome",
    "Remote",
    "Removal",
    "Repository",
    "ReviewTree",
    "Worktree",
    "own_changes",
    "run_command",
]
