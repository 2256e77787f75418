"""A machine with a repository, agents that are shell scripts, and a real dispatcher."""

import contextlib
import json
import sys
from pathlib import Path

import psutil

from taskloom.launch import LaunchState
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.local.child import Child
from taskloom_services.local.program import Program
from tests.support import eventually
from tests.support.environment import TASKLOOM
from tests.support.repositories import git, new_repository
from tests.support.waiting import PATIENCE_SECONDS

SCRIPTED_AGENT = Path(__file__).parents[1] / "host" / "scripted_agent.py"
#: Keeps each prompt in $SEEN, and counts the task's runs in $RUN.
PREAMBLE = """
RUN=$(( $(ls "$SEEN" | grep -c "^$AGENT-$TASKLOOM_TASK-") + 1 ))
cat > "$SEEN/$AGENT-$TASKLOOM_TASK-$RUN"
"""
WRITE = 'echo "run $RUN" >> "$TASKLOOM_TASK.txt"; echo "did $TASKLOOM_TASK"'
#: Leaves an edit and a child behind, and never ends.
HANG = 'echo draft > draft.txt; sleep 600 & touch "$SEEN/hanging-$TASKLOOM_TASK"; wait'


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


class Site:
    def __init__(self, folder: Path, loom=None, env=None):
        self.folder, self.loom, self.env = folder, loom, env
        self.patience = PATIENCE_SECONDS
        self.repository = new_repository(folder / "repository")
        self.config = self.repository / "taskloom.toml"
        self.home, self.seen = folder / "home", folder / "seen"
        self.seen.mkdir()
        self.config.touch()
        self.dispatchers = []

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, team, folder):
        token = await team.token_for("runner", "dispatcher")
        site = cls(folder, team.admin, team.env | {"TASKLOOM_TOKEN": token})
        await team.admin.configure(retry_backoff_seconds=0)
        try:
            yield site
        finally:
            for dispatcher in site.dispatchers:
                await dispatcher.kill()
                print(dispatcher.log.path.read_text())
            for hosts in folder.glob("*/dispatchers/*/hosts"):
                for host in Host.find_all(hosts):
                    await host.close()

    def agent(self, name="fixer", script=WRITE, **fields):
        fields = {"command": ["sh", "-c", PREAMBLE + script]} | fields
        variables = {"SEEN": self.seen, "AGENT": name, "LOOM": TASKLOOM}
        lines = [
            f"[agents.{name}]",
            *(f"{key} = {toml(value)}" for key, value in fields.items()),
            f"[agents.{name}.variables]",
            *(f"{key} = {json.dumps(str(value))}" for key, value in variables.items()),
        ]
        self.config.write_text(self.config.read_text() + "\n".join(lines) + "\n")

    def scripted_agent(self, *turns):
        command = [sys.executable, str(SCRIPTED_AGENT), "--turns", json.dumps(turns)]
        self.agent(runtime="acp", command=command)

    def dispatcher(self, home="home", command=(TASKLOOM,)):
        """One that is not started yet."""
        env = self.env | {"TASKLOOM_HOME": str(self.folder / home)}
        name = f"dispatcher-{len(self.dispatchers)}"
        child = Child(Program(name, [*command, "dispatch"], self.repository, env), self.folder)
        self.dispatchers.append(child)
        return child

    async def dispatch(self, home="home"):
        """Returns once its agents are registered."""
        child = self.dispatcher(home)
        await child.start()
        await eventually(lambda: "Dispatching" in "".join(child.log.recent) or not child.pid)
        assert child.pid, child.last_words()
        return child

    async def assign(self, task, agent="fixer", **fields):
        await self.loom.create(f"Do {task}", task=task, assign_to=agent, **fields)

    async def until(self, task, condition):
        async def holds():
            found = await self.loom.get(task)
            assert condition(found), found
            return found

        return await eventually(holds, self.patience)

    async def handed_in(self, task, runs=1):
        """In review, with its commit and its check recorded."""
        await eventually(lambda: len(self.prompts(task)) >= runs, self.patience)
        return await self.until(
            task,
            lambda now: now.status == "in_review" and not any(one.due for one in now.launches),
        )

    async def settled(self, task, status):
        return await self.until(
            task,
            lambda now: (
                now.status == status
                and all(launch.state is LaunchState.SETTLED for launch in now.launches)
            ),
        )

    async def hanging(self, task):
        await eventually((self.seen / f"hanging-{task}").exists)

    def prompts(self, task, agent="fixer"):
        return [path.read_text() for path in sorted(self.seen.glob(f"{agent}-{task}-*"))]

    def on_branch(self, task, name):
        return git(self.repository, "show", f"taskloom/{task}:{name}")

    async def live_keys(self):
        return [key for key in await self.loom.list_keys() if key.task and not key.revoked_at]

    def leftovers(self):
        """The processes, worktrees and folders of sessions."""
        processes = [
            process.info
            for process in psutil.process_iter(["cwd", "cmdline"])
            if "/dispatchers/" in (cwd := process.info["cwd"] or "")
            and Path(cwd).is_relative_to(self.folder)
        ]
        worktrees = git(self.repository, "worktree", "list").splitlines()[1:]
        return [*processes, *worktrees, *self.folder.glob("*/dispatchers/*/*/*")]
