"""What a run can find broken."""

ONCE = "an acknowledged command is applied once"
ONE_HOLDER = "a task has one holder"
IN_ORDER = "nothing starts before its dependencies"
NO_GAPS = "events have no gaps"
ONE_SESSION = "a launch makes one session"
SEALED = "workspaces are sealed"
PROGRESS = "work goes on once the faults stop"


class Broken(AssertionError):
    def __init__(self, promise, evidence):
        super().__init__(f"{promise}. {evidence}")
        self.promise = promise
