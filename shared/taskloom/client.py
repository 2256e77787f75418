"""The asynchronous client."""

import asyncio
import builtins
import contextlib
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Collection,
    Iterable,
    Mapping,
    Sequence,
)
from typing import Any, Final, Self, Unpack

from msgspec import convert

from taskloom import claiming, limits, options, overview, results, transfer
from taskloom.agent import AgentReport
from taskloom.connection import resolve
from taskloom.errors import InvalidCommand
from taskloom.events import Event, check_event_types
from taskloom.holding import Holding
from taskloom.jobs import DEFAULT_LEASE_SECONDS, Job, Jobs
from taskloom.launch import Launch
from taskloom.lifecycle import HELD
from taskloom.link import DEFAULT_TIMEOUT, Json, Link, result_of
from taskloom.results import Outcome
from taskloom.session import open_link
from taskloom.subscription import follow
from taskloom.task import Task
from taskloom.task_reply import TaskReply, TaskT, read_outcome, read_task
from taskloom.tokens import Token

GOODBYE_SECONDS: Final = 2


class Client:
    """One key's connection to Taskloom.

    Each command and query is a method, and a refusal is raised as a `Refusal`. Calls that are
    made at the same time share messages. The client remembers the attempt of each claim that it
    makes and sends it along, so that it cannot finish work that has passed to somebody else.
    """

    def __init__(self, link: Link) -> None:
        self._link = link
        self._jobs = Jobs(self)
        self._holding = Holding()
        self._withdrawals = claiming.Withdrawals(link, self._jobs.give_back)
        self.workspace = link.sender.workspace
        self.seq = 0
        """The newest position in the log that a reply has shown."""

    @classmethod
    @contextlib.asynccontextmanager
    async def connect(
        cls, url: str | None = None, token: str | None = None, *, timeout: float = DEFAULT_TIMEOUT
    ) -> AsyncIterator[Self]:
        """Connect to the local server, or to TASKLOOM_URL with TASKLOOM_TOKEN.

        `url` is the gateway's, or that of NATS. A request is resent for `timeout` seconds.
        """
        async with open_link(resolve(url, token), timeout) as link:
            client = cls(link)
            await client.info()
            try:
                yield client
            finally:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(GOODBYE_SECONDS):
                        await asyncio.gather(client._jobs.close(), client._withdrawals.finish())

    @property
    def closed(self) -> bool:
        return self._link.closed is not None

    async def command(self, name: str, /, **fields: Any) -> Json:
        """Send any command, and return its `result` as plain data."""
        if "id" in fields:
            fields["command_id"] = fields.pop("id")
        return await self._command(name, fields)

    async def query(self, name: str, /, **fields: Any) -> Json:
        """Send any query, and return its `result` as plain data."""
        return self._result(await self._link.query({"type": name, **fields}))

    # Planning

    async def create(self, title: str, **fields: Unpack[options.CreateOptions]) -> Task:
        """Create a task. `id` chooses its id."""
        request = self._request("task.create", _id_as_task({"title": title, **fields}))
        return self._task(read_task(await self._link.raw_command(request)))

    async def create_many(
        self, tasks: Iterable[Mapping[str, Any]], **rest: Unpack[options.Idempotent]
    ) -> builtins.list[str]:
        """Create tasks, each given as the fields of `create`, and return their ids."""
        result = await self._command("task.create_many", {"tasks": list(tasks), **rest})
        return list(result["created_tasks"])

    async def create_project(
        self,
        title: str | None = None,
        tasks: Sequence[Mapping[str, Any]] = (),
        **fields: Unpack[options.ProjectOptions],
    ) -> results.Plan:
        """Create a project with its tasks, or append them to `project`: all or nothing."""
        titled = {} if title is None else {"title": title}
        plan = _id_as_task({"tasks": tasks, "sparse": True, **titled, **fields})
        return convert(await self._command("project.create", plan), results.Plan)

    async def update(self, task: str, **fields: Unpack[options.UpdateOptions]) -> Task:
        """Change the fields that are given."""
        return await self._act("task.update", task, fields)

    async def patch(self, task: str, **changes: Unpack[options.PatchOptions]) -> Outcome:
        """Change fields, the assignment and the status, and add a note: all or nothing."""
        return await self._act("task.patch", task, changes)

    async def depend(
        self, task: str, depends_on: Sequence[str], **rest: Unpack[options.EdgeOptions]
    ) -> Task:
        """Make a task wait for others."""
        return await self._act("task.depend", task, rest, depends_on=depends_on)

    async def undepend(
        self, task: str, depends_on: Sequence[str], **rest: Unpack[options.EdgeOptions]
    ) -> Task:
        """Remove dependencies."""
        return await self._act("task.undepend", task, rest, depends_on=depends_on)

    async def assign(
        self, task: str, actor: str | None, **rest: Unpack[options.AssignOptions]
    ) -> Outcome:
        """Reserve a task, or a project's free tasks, for an actor. None clears it."""
        return await self._act("task.assign", task, rest, actor=actor)

    # Working

    def work(
        self,
        *,
        lease_seconds: float = DEFAULT_LEASE_SECONDS,
        until_done: bool = False,
        claim_ahead: bool = False,
        **pool: Unpack[options.Pool],
    ) -> AsyncGenerator[Job, None]:
        """Claim ready tasks one after another, each under a lease that is renewed for you.

        With `until_done` it ends once nothing is ready, nothing running can make more ready, and
        no other worker has a lease that could run out.
        A job that was submitted and left behind comes back as a new attempt if it is rejected.
        With `claim_ahead`, the message that reports on a job also claims the next.
        """
        return self._jobs.claim(pool, lease_seconds, until_done=until_done, claim_ahead=claim_ahead)

    async def claim(self, task: str, **rest: Unpack[options.ClaimOptions]) -> Task:
        """Become a task's holder."""
        claim = self._request("task.claim", {"task": task, **rest})
        request = claiming.with_deadline(self._link, claim)
        try:
            reply = read_task(await self._link.raw_command(request))
        except asyncio.CancelledError:
            self._withdrawals.begin(claim)
            raise
        return self._holding.began(self._task(reply))

    async def claim_next(self, **rest: Unpack[options.ClaimNextOptions]) -> builtins.list[Task]:
        """Claim the best ready tasks. The list is empty if none came within `wait_seconds`."""
        claim = self._request("task.claim_next", {**rest, "sparse": True})
        try:
            reply = await claiming.claim_next(self._link, claim)
        except asyncio.CancelledError:
            self._withdrawals.begin(claim)
            raise
        return [*map(self._holding.began, convert(self._result(reply), results.Claimed).tasks)]

    async def start(self, task: str, **guards: Unpack[options.Guards]) -> Task:
        """Begin work on a claimed task."""
        return await self._act("task.start", task, guards)

    async def heartbeat(self, task: str, **guards: Unpack[options.Guards]) -> Task:
        """Renew a lease."""
        return await self._act("task.heartbeat", task, guards)

    async def note(self, task: str, text: str, **guards: Unpack[options.Guards]) -> Task:
        """Append a note."""
        return await self._act("task.note", task, guards, text=text)

    async def submit(
        self, task: str, summary: str | None = None, **rest: Unpack[options.ReportOptions]
    ) -> Task:
        """Hand work in for review."""
        return await self._act("task.submit", task, rest, summary=summary)

    async def complete(
        self, task: str, summary: str | None = None, **rest: Unpack[options.ReportOptions]
    ) -> Outcome:
        """Finish a task, or submit it if it needs a review. See `unblocked_tasks`."""
        return await self._act("task.complete", task, rest, summary=summary)

    async def complete_many(
        self, tasks: Iterable[Task | str | Mapping[str, Any]], **rest: Unpack[options.Idempotent]
    ) -> results.Completed:
        """Complete tasks, all or nothing. Each is a task, an id, or the fields of `complete`."""
        reports = [_as_report(each) for each in ([tasks] if isinstance(tasks, str) else tasks)]
        for report in reports:
            self._add_attempt("task.complete", report)
        result = await self._command("task.complete_many", {"tasks": reports, **rest})
        completed = convert(result, results.Completed)
        self._holding.ended(*{each["task"] for each in reports} - {*completed.submitted_tasks})
        return completed

    async def fail(self, task: str, reason: str, **guards: Unpack[options.Guards]) -> Outcome:
        """End an attempt as failed. See `stuck_tasks`."""
        return await self._act("task.fail", task, guards, reason=reason)

    async def release(
        self, task: str, reason: str | None = None, **rest: Unpack[options.ReleaseOptions]
    ) -> Task:
        """Give a claim up."""
        return await self._act("task.release", task, rest, reason=reason)

    async def block(self, task: str, reason: str, **guards: Unpack[options.Guards]) -> Task:
        """Put a task on hold."""
        return await self._act("task.block", task, guards, reason=reason)

    # Supervising

    async def unblock(self, task: str, **guards: Unpack[options.Guards]) -> Task:
        """Lift a hold."""
        return await self._act("task.unblock", task, guards)

    async def approve(
        self, task: str, feedback: str | None = None, **guards: Unpack[options.Guards]
    ) -> Outcome:
        """Accept work. See `unblocked_tasks`."""
        return await self._act("task.approve", task, guards, feedback=feedback)

    async def reject(self, task: str, feedback: str, **guards: Unpack[options.Guards]) -> Task:
        """Send work back to its holder."""
        return await self._act("task.reject", task, guards, feedback=feedback)

    async def cancel(
        self, task: str, reason: str | None = None, **rest: Unpack[options.CancelOptions]
    ) -> Outcome:
        """Cancel a task, or a project with its open tasks. See `stuck_tasks`."""
        return await self._act("task.cancel", task, rest, reason=reason)

    async def retry(self, task: str, **rest: Unpack[options.RetryOptions]) -> Task:
        """Give a failed task another attempt."""
        return await self._act("task.retry", task, rest)

    async def reopen(
        self, task: str, reason: str | None = None, **rest: Unpack[options.RetryOptions]
    ) -> Task:
        """Put a completed task back in the pool."""
        return await self._act("task.reopen", task, rest, reason=reason)

    async def reactivate(self, task: str, **guards: Unpack[options.Guards]) -> Task:
        """Put a cancelled task back in the pool."""
        return await self._act("task.reactivate", task, guards)

    # Sessions

    async def list_agents(self) -> builtins.list[AgentReport]:
        """List the launchable agents, with their sessions and spending."""
        return convert(await self.query("agent.list"), results.Agents).agents

    async def pause(
        self, agent: str | None = None, reason: str | None = None
    ) -> builtins.list[str]:
        """Start no more sessions for an agent, or for any. Returns the agents' names."""
        return list((await self.command("agent.pause", agent=agent, reason=reason))["agents"])

    async def resume(self, agent: str | None = None) -> builtins.list[str]:
        """Lift the pause of an agent, or of all. Returns the agents' names."""
        return list((await self.command("agent.resume", agent=agent))["agents"])

    async def answer_permission(
        self, task: str, allow: bool, request: str | None = None, **guards: Unpack[options.Guards]
    ) -> Task:
        """Allow or refuse what a task's session asked to do."""
        return await self._act("permission.answer", task, guards, allow=allow, request=request)

    async def retry_delivery(
        self, task: str, *, resend: bool = False, **guards: Unpack[options.Guards]
    ) -> Task:
        """Settle a prompt that may not have reached the task's session."""
        return await self._act("delivery.retry", task, guards, resend=resend)

    async def abandon(self, task: str, **guards: Unpack[options.Guards]) -> Task:
        """Free a task from a dispatcher that is gone."""
        return await self._act("launch.abandon", task, guards)

    async def list_launches(self, dispatcher: str) -> builtins.list[Launch]:
        """List a dispatcher's unfinished work."""
        result = await self.query("launch.list", dispatcher=dispatcher)
        return convert(result, results.Launches).launches

    async def list_transcript(
        self, task: str, session: str | None = None, **paging: Unpack[options.Paging]
    ) -> results.TranscriptPage:
        """Read one page of a session's transcript. The default is the task's latest session."""
        result = await self._query("transcript.list", paging, task=task, session=session)
        return convert(result, results.TranscriptPage)

    # Reading

    async def get(self, task: str) -> Task:
        """Read one task."""
        return convert((await self.query("task.get", task=task))["task"], Task)

    async def list(self, **filters: Unpack[options.TaskFilters]) -> results.TaskPage:
        """Read one page of the tasks that match every filter."""
        return convert(await self._query("task.list", filters), results.TaskPage)

    async def why(self, task: str) -> results.Explanation:
        """Find the root causes that keep a task from moving."""
        return convert(await self.query("task.why", task=task), results.Explanation)

    async def brief(self, task: str, size: int = limits.BRIEF_BYTES) -> results.Brief:
        """Read what an agent needs to start or resume a task."""
        return convert(await self.query("task.brief", task=task, size=size), results.Brief)

    async def wait(
        self, task: str, status: str | Sequence[str] | None = None, wait_seconds: float = 30
    ) -> Task:
        """Read a task once it has the status (by default, once closed), or when time is up."""
        wanted = {} if status is None else {"status": status}
        result = await self.query("task.wait", task=task, wait_seconds=wait_seconds, **wanted)
        return convert(result["task"], Task)

    async def list_notes(self, task: str, **paging: Unpack[options.Paging]) -> results.NotePage:
        """Read one page of a task's notes."""
        return convert(await self._query("note.list", paging, task=task), results.NotePage)

    async def list_events(self, **filters: Unpack[options.EventFilters]) -> results.EventPage:
        """Read one page of the log."""
        page = await self._query("event.list", filters)
        return convert(page, results.EventPage, dec_hook=lambda _, raw: Event.model_validate(raw))

    def events(
        self, after: int | None = None, *, task: str | None = None, types: Collection[str] = ()
    ) -> AsyncGenerator[Event, None]:
        """Follow the log from `after`, with no gap and no repeat. The default is `self.seq`."""
        types = [types] if isinstance(types, str) else types
        check_event_types(types, "types")
        return self._events(self.seq if after is None else after, task, types)

    async def project_status(self, project: str) -> results.ProjectStatus:
        """Sum up a project."""
        return convert(await self.query("project.status", project=project), results.ProjectStatus)

    async def board(self) -> results.Board:
        """Read the board."""
        return convert(await self.query("board.get"), results.Board)

    async def cards(self, **scope: Unpack[options.CardOptions]) -> overview.Cards:
        """List every open or failed task and the latest closed ones, all as of one `seq`."""
        return convert(await self._query("board.cards", scope), overview.Cards)

    async def flow(self, **scope: Unpack[options.FlowOptions]) -> overview.Flow:
        """Count the tasks created and closed over time, and the time spent in each status."""
        return convert(await self._query("board.flow", scope), overview.Flow)

    async def graph(self, project: str) -> overview.Cards:
        """List a project, all that is in it, and what those depend on elsewhere."""
        return convert(await self.query("project.graph", project=project), overview.Cards)

    async def timeline(self, project: str, limit: int = limits.PAGE_ITEMS) -> overview.Timeline:
        """Tell who worked on which of a project's tasks, and when."""
        result = await self.query("project.timeline", project=project, limit=limit)
        return convert(result, overview.Timeline)

    async def outlook(self, **pool: Unpack[options.Pool]) -> results.Outlook:
        """Find out whether there is work to claim, or soon can be."""
        return convert(await self._query("work.outlook", pool), results.Outlook)

    async def info(self) -> results.Workspace:
        """Read the workspace's settings, and who this key belongs to."""
        return convert(await self.query("workspace.get"), results.Workspace)

    async def list_actors(self) -> builtins.list[results.Actor]:
        """List the workspace's actors."""
        return convert((await self.query("actor.list"))["actors"], list[results.Actor])

    # Administering

    async def create_key(
        self, actor: str, role: str = "worker", **rest: Unpack[options.KeyOptions]
    ) -> results.Credential:
        """Create a key, and its actor if that is new. The secret never leaves this process."""
        token = Token.generate(self.workspace)
        key = {"actor": actor, "role": role, "secret_hash": token.secret_hash, **rest}
        await self._command("key.create", key)
        return results.Credential(token.workspace, token.key, token.text)

    async def revoke_key(self, key: str) -> None:
        """Stop a key from working."""
        await self.command("key.revoke", key=key)

    async def list_keys(self) -> builtins.list[results.Key]:
        """List the workspace's keys."""
        return convert((await self.query("key.list"))["keys"], list[results.Key])

    async def create_workspace(self, name: str, actor: str = "admin") -> results.Credential:
        """Create a workspace, and return its first admin's key."""
        token = Token.generate(name)
        await self.command(
            "workspace.create", name=name, actor=actor, secret_hash=token.secret_hash
        )
        return results.Credential(token.workspace, token.key, token.text)

    async def configure(self, **settings: Unpack[options.Settings]) -> Json:
        """Change the settings that are given, and return all of them."""
        return dict((await self._command("workspace.configure", {**settings}))["settings"])

    async def rebuild_board(self) -> None:
        """Have the board rebuilt from the log."""
        await self.command("board.rebuild")

    async def import_tasks(
        self,
        tasks: Sequence[Mapping[str, Any]] = (),
        *,
        additions: Sequence[Mapping[str, Any]] = (),
        completions: Mapping[str, Any] | None = None,
    ) -> transfer.Imported:
        """Create tasks with their statuses, times and notes: all or nothing."""
        fields = {"tasks": tasks, "additions": additions, "completions": completions or {}}
        return convert(await self.command("task.import", **fields), transfer.Imported)

    async def export_tasks(
        self, after: str | None = None, *, changed_since: int = 0
    ) -> transfer.ExportedTasks:
        """Read a page of all tasks, in the order of their ids."""
        result = await self.query("task.export", after=after, changed_since=changed_since)
        return convert(result, transfer.ExportedTasks)

    async def export_notes(
        self, after_task: str | None = None, after: int = 0
    ) -> transfer.ExportedNotes:
        """Read a page of all notes, by task and then oldest first."""
        result = await self.query("note.export", after_task=after_task, after=after)
        return convert(result, transfer.ExportedNotes)

    async def list_dead_letters(self, limit: int = 50) -> builtins.list[results.DeadLetter]:
        """List the latest unreadable messages, and commands that failed with INTERNAL."""
        result = await self.query("dead_letter.list", limit=limit)
        return convert(result["dead_letters"], list[results.DeadLetter])

    async def get_dead_letter(self, letter: str) -> results.OpenedDeadLetter:
        """Read a dead letter with its body."""
        return convert(await self.query("dead_letter.get", letter=letter), results.OpenedDeadLetter)

    async def replay_dead_letter(self, letter: str, body: str | None = None) -> results.Replayed:
        """Send a dead letter, or a corrected body, to the writer as the key that first sent it."""
        result = await self.query("dead_letter.replay", letter=letter, body=body)
        return convert(result, results.Replayed)

    async def discard_dead_letter(self, letter: str) -> None:
        """Delete a dead letter."""
        await self.query("dead_letter.discard", letter=letter)

    async def _command(self, name: str, fields: Json) -> Json:
        return self._result(await self._link.command(self._request(name, fields)))

    async def _query(self, name: str, rest: Mapping[str, Any], **fields: Any) -> Json:
        if "id" in rest:
            raise _stray_id(name)
        return await self.query(name, **fields, **rest)

    def _request(self, name: str, fields: Json) -> Json:
        if "id" in fields:  # It would pass for the idempotency key.
            raise _stray_id(name)
        return {"id": fields.pop("command_id", None) or self._link.new_id(), "type": name, **fields}

    def _result(self, reply: Json) -> Json:
        result = result_of(reply)
        self.seq = max(self.seq, reply["seq"])
        return result

    def _task(self, reply: TaskReply[TaskT]) -> TaskT:
        self.seq = max(self.seq, reply.seq)
        return reply.task()

    async def _act(self, name: str, task: str, rest: Mapping[str, Any], **fields: Any) -> Outcome:
        request = self._request(name, {"task": task, **fields, **rest})
        self._add_attempt(name, request)
        outcome = self._task(read_outcome(await self._link.raw_command(request)))
        if outcome.status not in HELD:
            self._holding.ended(task)
        return outcome

    def _add_attempt(self, name: str, fields: Json) -> None:
        if attempt := self._holding.attempt_for(name, fields.get("task", "")):
            fields.setdefault("attempt", attempt)

    async def _events(
        self, after: int, task: str | None, types: Collection[str]
    ) -> AsyncGenerator[Event, None]:
        async with contextlib.aclosing(follow(self._link, after)) as events:
            async for raw in events:
                if task in (None, raw["subject"]) and (not types or raw["type"] in types):
                    yield Event.model_validate(raw)


def _id_as_task(fields: Json) -> Json:
    if "id" in fields:
        if "task" in fields:
            raise InvalidCommand("`id` and `task` both choose the id.", "Give one.", field="id")
        fields["task"] = fields.pop("id")
    return fields


def _as_report(task: Task | str | Mapping[str, Any]) -> Json:
    if isinstance(task, Task):
        return {"task": task.id, "attempt": task.attempt}
    return {"task": task} if isinstance(task, str) else {**task}


def _stray_id(name: str) -> InvalidCommand:
    return InvalidCommand(
        f"{name} takes no `id`: only `create` and `create_project` do.",
        "Name an existing task with `task`, and a command's idempotency key with `command_id`.",
        field="id",
    )
