"""Each way in which an interface sends a request, and what its caller gets to see."""

import contextlib
import json
import re
from typing import Any, ClassVar, NamedTuple

from taskloom import Client, Refusal
from taskloom_services.gateway.http.routes import EVENT_STREAM, NOTE_STREAM, ROUTES
from taskloom_services.local.checks import nats_connection
from tests.importing.files import write
from tests.matrix.table import ROWS
from tests.support import eventually, wire
from tests.support.calling import caller
from tests.support.plain import Plain
from tests.support.shell import Shell


class Way(NamedTuple):
    request: str
    how: Any = None
    also_names: tuple[str, ...] = ()
    """What it must name although the row does not: the task or the project."""

    @property
    def row(self):
        return ROWS[self.request]

    @property
    def fields(self):
        return self.row.fields | {name: f"${name}" for name in self.also_names}

    @property
    def subject(self):
        return "commands" if self.row.is_command else "queries"


class Answer(NamedTuple):
    outcome: str
    shown: str


def _ways(table):
    return [Way(request, how) for request, hows in table.items() for how in hows]


def _answer(reply):
    return Answer(wire.outcome(reply), json.dumps(reply))


class Interface:
    ways = tuple(map(Way, ROWS))

    def __init__(self, stack, exits):
        self.stack, self.exits = stack, exits

    async def connect(self, token):
        return await self.exits.enter_async_context(self.connection(token))

    def connection(self, token):
        return caller(self.stack, token)

    async def after_revocation(self, connection, token):
        return connection

    def expected(self, way, caller):
        return way.row.expected[caller]


class Nats(Interface):
    def connection(self, token):
        return Plain.connect(self.stack.nats_url, token)

    async def after_revocation(self, connection, token):
        """The services' account stands in for a connection that NATS has yet to close."""
        await eventually(lambda: connection.nats.is_closed)
        late = Plain(token)
        services = nats_connection(self.stack.services_nats_url)
        late.nats = await self.exits.enter_async_context(services)
        late.replies = await late.subscribe(late.subject("replies"))
        return late

    async def send(self, plain, way, fields):
        return _answer(await plain.ask(way.subject, way.request, **fields))


class Python(Interface):
    #: Any other `task.verb` is the method `verb`.
    METHODS: ClassVar = {
        "project.create": "create_project",
        "task.import": "import_tasks",
        "key.create": "create_key",
        "key.revoke": "revoke_key",
        "workspace.create": "create_workspace",
        "workspace.configure": "configure",
        "board.rebuild": "rebuild_board",
        "agent.pause": "pause",
        "agent.resume": "resume",
        "permission.answer": "answer_permission",
        "delivery.retry": "retry_delivery",
        "launch.abandon": "abandon",
        "note.list": "list_notes",
        "transcript.list": "list_transcript",
        "event.list": "list_events",
        "task.export": "export_tasks",
        "note.export": "export_notes",
        "project.status": "project_status",
        "project.graph": "graph",
        "project.timeline": "timeline",
        "board.get": "board",
        "board.cards": "cards",
        "board.flow": "flow",
        "work.outlook": "outlook",
        "workspace.get": "info",
        "actor.list": "list_actors",
        "agent.list": "list_agents",
        "launch.list": "list_launches",
        "key.list": "list_keys",
        "dead_letter.list": "list_dead_letters",
        "dead_letter.get": "get_dead_letter",
        "dead_letter.replay": "replay_dead_letter",
        "dead_letter.discard": "discard_dead_letter",
    }

    def connection(self, token):
        return Client.connect(self.stack.nats_url, token)

    async def send(self, client, way, fields):
        name = self.METHODS.get(way.request, way.request.removeprefix("task."))
        try:
            if way.request in self.METHODS or hasattr(client, name):
                fields.pop("secret_hash", None)
                result = await getattr(client, name)(**fields)
            else:
                result = await client.command(way.request, **fields)
        except Refusal as refusal:
            return Answer(refusal.code, repr(refusal.to_wire()))
        return Answer("ok", repr(result))


class HttpMessages(Interface):
    async def send(self, api, way, fields):
        request = {"id": way.request, "type": way.request, **fields}
        response = await api.post(f"/v1/{way.subject}", json=request)
        if response.is_error:
            return Answer(response.json()["code"], response.text)
        return _answer(response.json())


class HttpRoutes(Interface):
    ways = tuple(
        Way(route.type, route, tuple(re.findall("{(task|project)}", route.path)))
        for route in (*ROUTES, EVENT_STREAM, NOTE_STREAM)
    )

    def expected(self, way, caller):
        expected = way.row.expected[caller]
        if caller == "outsider" and expected == "ok" and way.also_names:
            return f"{way.also_names[0].upper()}_NOT_FOUND"
        return expected

    async def send(self, api, way, fields):
        route = way.how
        path = route.path.format(**fields)
        rest = {name: value for name, value in fields.items() if f"{{{name}}}" not in route.path}
        place = "params" if route.method in ("GET", "DELETE") else "json"
        async with api.stream(route.method, path, **{place: rest}) as response:
            if response.headers["content-type"].startswith("text/event-stream"):
                return Answer("ok", "")
            await response.aread()
        outcome = response.json()["code"] if response.is_error else "ok"
        return Answer(outcome, f"{response.headers}{response.text}")


class Mcp(Interface):
    """A tool, with the arguments that make it mean the request. Others are the row's fields."""

    ways = _ways(
        {
            "task.create": [("create_task", {})],
            "project.create": [("create_project", {})],
            "task.update": [("update_task", {})],
            "task.depend": [("update_task", {})],
            "task.assign": [("update_task", {})],
            "task.note": [("update_task", {})],
            "task.claim": [("claim_task", {}), ("update_task", {"status": "claimed"})],
            "task.claim_next": [("next_task", {})],
            "task.start": [("update_task", {"status": "in_progress"})],
            "task.release": [("update_task", {"status": "pending"})],
            "task.block": [("update_task", {"status": "blocked"})],
            "task.unblock": [("update_task", {"status": "pending"})],
            "task.submit": [("update_task", {"status": "in_review"})],
            "task.complete": [("complete_task", {}), ("update_task", {"status": "completed"})],
            "task.fail": [("complete_task", {"status": "failed"})],
            "task.approve": [("review_task", {"action": "approve"})],
            "task.reject": [("review_task", {"action": "reject"})],
            "task.cancel": [
                ("complete_task", {"status": "cancelled"}),
                ("update_task", {"status": "cancelled"}),
            ],
            "task.retry": [("update_task", {"status": "pending"})],
            "task.reopen": [("update_task", {"status": "pending"})],
            "task.reactivate": [("update_task", {"status": "pending"})],
            "task.get": [("get_task", {}), ("taskloom://tasks/{task}", {})],
            "note.list": [("get_task", {"part": "notes"})],
            "task.wait": [("wait_for_task", {})],
            "task.list": [("list_tasks", {})],
            "project.status": [("get_project_status", {})],
            "board.get": [("get_context", {}), ("taskloom://board", {})],
        }
    )
    #: For a session's own task, which is in progress, `pending` asks for a release instead.
    FOR_A_SESSION = dict.fromkeys(
        ["task.start", "task.unblock", "task.retry", "task.reopen", "task.reactivate"], "ok"
    )
    ARGUMENTS: ClassVar = {"task": "task_id", "project": "project_id", "actor": "assignee"}
    TEXT: ClassVar = {"update_task": "log_entry", "complete_task": "summary"}

    def expected(self, way, caller):
        changed = self.FOR_A_SESSION if caller == "session" else {}
        return changed.get(way.request, way.row.expected[caller])

    async def send(self, api, way, fields):
        name, meaning = way.how
        if name.startswith("taskloom://"):
            call = {"method": "resources/read", "params": {"uri": name.format(**fields)}}
        else:
            names = self.ARGUMENTS | dict.fromkeys(
                ["reason", "text", "summary"], self.TEXT.get(name)
            )
            arguments = {names.get(field, field): value for field, value in fields.items()}
            params = {"name": name, "arguments": arguments | meaning}
            call = {"method": "tools/call", "params": params}
        response = await api.post(
            "/mcp",
            json={"jsonrpc": "2.0", "id": 1, **call},
            headers={"Accept": "application/json, text/event-stream"},
        )
        match response.json():
            case (
                {"code": code}
                | {"error": {"data": {"error": code}}}
                | {"result": {"isError": True, "structuredContent": {"error": code}}}
            ):
                return Answer(code, response.text)
            case reply:
                assert not reply["result"].get("isError"), reply
                return Answer("ok", response.text)


class Cli(Interface):
    ways = _ways(
        {
            "task.create": ["add {title}"],
            "project.create": ["plan {file}"],
            "task.update": ["update {task} --priority {priority}"],
            "task.patch": ["patch {task} --priority {priority}"],
            "task.depend": ["depend {task} {depends_on[0]}"],
            "task.undepend": ["undepend {task} {depends_on[0]}"],
            "task.assign": ["assign {task} {actor}"],
            "task.claim": ["claim {task}"],
            "task.claim_next": ["claim-next --tag {tags[0]}"],
            "task.start": ["start {task}"],
            "task.heartbeat": ["heartbeat {task}"],
            "task.note": ["note {task} '{text}'"],
            "task.release": ["release {task}"],
            "task.block": ["block {task} {reason}"],
            "task.unblock": ["unblock {task}"],
            "task.submit": ["submit {task}"],
            "task.complete": ["complete {task}"],
            "task.fail": ["fail {task} {reason}"],
            "task.approve": ["approve {task}"],
            "task.reject": ["reject {task} '{feedback}'"],
            "task.cancel": ["cancel {task}", "cancel {task} --dry-run"],
            "task.retry": ["retry {task}"],
            "task.reopen": ["reopen {task}"],
            "task.reactivate": ["reactivate {task}"],
            "task.import": ["import {file} --format taskmaster"],
            "key.create": ["key create {actor} --role {role}"],
            "key.revoke": ["key revoke {key}"],
            "workspace.create": ["workspace create {name}", "init {name}"],
            "workspace.configure": ["config review_rounds {review_rounds}"],
            "board.rebuild": ["board --rebuild"],
            "agent.pause": ["pause {agent}"],
            "agent.resume": ["resume {agent}"],
            "permission.answer": ["allow {task}", "deny {task}"],
            "delivery.retry": ["redeliver {task}"],
            "launch.abandon": ["abandon {task}"],
            "task.get": ["show {task}", "graph {task}"],
            "task.why": ["why {task}"],
            "task.brief": ["brief {task}"],
            "task.wait": ["wait {task} --status {status[0]}"],
            "note.list": ["notes {task}"],
            "transcript.list": ["logs {task}"],
            "task.list": ["list", "ready"],
            "event.list": ["events"],
            "task.export": ["export"],
            "project.status": ["project {project}"],
            "board.get": ["board"],
            "workspace.get": ["whoami", "config"],
            "actor.list": ["actors"],
            "agent.list": ["agents"],
            "key.list": ["key list"],
            "dead_letter.list": ["dead-letters"],
            "dead_letter.get": ["dead-letter show {letter}"],
            "dead_letter.replay": ["dead-letter replay {letter} --body -"],
            "dead_letter.discard": ["dead-letter discard {letter}"],
        }
    )

    def expected(self, way, caller):
        # A plan may add edges to tasks that exist, which is more than creating tasks.
        if way.request == "project.create" and "session" in caller:
            return "FORBIDDEN"
        # It looks the letter up first.
        if way.request == "dead_letter.discard":
            return ROWS["dead_letter.get"].expected[caller]
        return way.row.expected[caller]

    def connection(self, token):
        shell = Shell(self.stack.env).setting(TASKLOOM_URL=self.stack.url, TASKLOOM_TOKEN=token)
        return contextlib.nullcontext(shell)

    async def send(self, shell, way, fields):
        file = write("request.json", json.dumps(fields))
        line = way.how.format(**fields, file=file)
        result = await shell.run(f"--json {line}", stdin=fields.get("body"))
        assert result.exit_code in (0, 1), result.output
        outcome = json.loads(result.stdout)["error"]["code"] if result.exit_code else "ok"
        return Answer(outcome, result.output)


INTERFACES = (Nats, Python, HttpMessages, HttpRoutes, Mcp, Cli)
