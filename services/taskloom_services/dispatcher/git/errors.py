"""What can go wrong with a repository."""


class GitError(Exception):
    """`message` names the cause, and `hint` the next step."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.message = message
        self.hint = hint


class BranchTaken(GitError):
    """The task's branch belongs to something else, or somebody has it checked out."""
