"""An agent for the dispatcher to launch, whose program tells of each time that it is started."""

import json

from taskloom.tokens import Token
from tests.support.repositories import new_repository

AGENT = "launched"
SCRIPT = 'echo "$TASKLOOM_TASK $TASKLOOM_TOKEN" >> "$STARTS"; sleep 1; date > "$TASKLOOM_TASK.txt"'


class Agent:
    def __init__(self, folder, workspace):
        self._starts = folder / "starts"
        self._starts.touch()
        self.config = new_repository(folder / "repository") / "taskloom.toml"
        self.config.write_text(
            f'workspace = "{workspace}"\n'
            f"[agents.{AGENT}]\n"
            f"command = {json.dumps(SCRIPT)}\n"
            f"variables.STARTS = {json.dumps(str(self._starts))}\n"
            "max_sessions = 4\n"
        )

    def sessions(self, workspace, keys):
        """Each start in this workspace, with the launch that its key was made for."""
        launches = {key["key"]: key["session_id"] for key in keys}
        for task, text in map(str.split, self._starts.read_text().splitlines()):
            if (token := Token.parse(text)).workspace == workspace:
                yield {"task": task, "launch": launches.get(token.key)}
