"""The ways to call the server. Each times a call from sending it to the answer's last byte."""

import abc
import contextlib
import http.client
import json
import re
import secrets
import select
import time
from collections import Counter
from typing import Any
from urllib.parse import urlencode, urlsplit

import nats
from nats.aio.subscription import Subscription

from benchmarks.servers import Home
from benchmarks.stopwatch import Stopwatch
from taskloom import Client
from taskloom.link import result_of
from taskloom.messages import COMMANDS
from taskloom.tokens import Token
from taskloom_services.gateway.http.routes import ROUTES, Route

Json = dict[str, Any]

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Timer(Stopwatch):
    """A label is the name of a request, tool or command, and then what sets this case apart."""

    def __init__(self, home: Home, tokens: dict[str, str]) -> None:
        super().__init__()
        self.home = home
        self.tokens = tokens
        """By actor."""

    def called(self) -> set[str]:
        return {label.split()[0] for label in self.milliseconds}

    async def open(self, opened: contextlib.AsyncExitStack) -> None:
        """Make its connections, which `opened` closes."""


class Caller(Timer, abc.ABC):
    """It can send any command or query."""

    @abc.abstractmethod
    async def send(self, label: str, by: str = "admin", /, **fields: Any) -> Json: ...


class Nats(Caller):
    """Bare nats-py on the documented subjects."""

    async def open(self, opened: contextlib.AsyncExitStack) -> None:
        self._links: dict[str, tuple[nats.NATS, str, Subscription]] = {}
        for actor, text in self.tokens.items():
            token, url = Token.parse(text), self.home.connection["nats_url"]
            connection = await opened.enter_async_context(await nats.connect(url, token=text))
            sender = f"{token.workspace}.{token.key}.bench"
            replies = await connection.subscribe(f"taskloom.replies.{sender}")
            self._links[actor] = connection, sender, replies

    async def send(self, label: str, by: str = "admin", /, **fields: Any) -> Json:
        connection, sender, replies = self._links[by]
        name = label.split(maxsplit=1)[0]
        kind = "commands" if name in COMMANDS.models else "queries"
        request = json.dumps({"id": f"z{time.time_ns()}", "type": name, **fields}).encode()
        with self.timing(label):
            await connection.publish(f"taskloom.{kind}.{sender}", request)
            reply = await replies.next_msg(timeout=60)
        return result_of(json.loads(reply.data))

    async def make_dead_letter(self) -> None:
        connection, sender, replies = self._links["admin"]
        await connection.publish(f"taskloom.commands.{sender}", b"This is not JSON.")
        await replies.next_msg(timeout=60)


class Python(Caller):
    """`Client.command` and `Client.query`, so the time includes decoding the answer."""

    async def open(self, opened: contextlib.AsyncExitStack) -> None:
        url = self.home.connection["url"]
        self._clients = {
            actor: await opened.enter_async_context(Client.connect(url, token))
            for actor, token in self.tokens.items()
        }

    async def send(self, label: str, by: str = "admin", /, **fields: Any) -> Json:
        client, name = self._clients[by], label.split(maxsplit=1)[0]
        call = client.command if name in COMMANDS.models else client.query
        with self.timing(label):
            return await call(name, **fields)


class _OverHttp(Timer):
    async def open(self, opened: contextlib.AsyncExitStack) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(self.home.connection["url"]).netloc)
        self._connection.connect()
        opened.callback(self._connection.close)

    def _request(self, label: str, by: str, method: str, path: str, body: Json | None) -> Json:
        headers = _HEADERS | {"Authorization": f"Bearer {self.tokens[by]}"}
        content = None if body is None else json.dumps(body).encode()
        if select.select([self._connection.sock], [], [], 0)[0]:  # The server closed it when idle.
            self._connection.close()
            self._connection.connect()
        with self.timing(label):
            self._connection.request(method, path, content, headers)
            response = self._connection.getresponse()
            answer = response.read()
        if response.status >= http.client.BAD_REQUEST:
            raise RuntimeError(f"{method} {path} was refused: {answer!r}")
        return json.loads(answer)


class Http(_OverHttp, Caller):
    """Where several routes stand for one request, they take turns."""

    def __init__(self, home: Home, tokens: dict[str, str]) -> None:
        super().__init__(home, tokens)
        self.uses = Counter[str]()

    async def send(self, label: str, by: str = "admin", /, **fields: Any) -> Json:
        fitting = (each for each in ROUTES if _fits(each, label.split(maxsplit=1)[0], fields))
        route = min(fitting, key=lambda each: self.uses[route_name(each)])
        self.uses[route_name(route)] += 1
        path, names = route.path.format(**fields), {f: name for name, f in route.aliases.items()}
        rest = {
            names.get(name, name): value
            for name, value in fields.items()
            if f"{{{name}}}" not in route.path and name not in route.presets
        }
        if route.method == "GET":
            return self._request(label, by, "GET", f"{path}?{urlencode(rest, doseq=True)}", None)
        return self._request(label, by, route.method, path, rest)


def route_name(route: Route) -> str:
    return f"{route.method} {route.path}"


def _fits(route: Route, name: str, fields: Json) -> bool:
    return (
        route.type == name
        and set(re.findall(r"{(\w+)}", route.path)) <= fields.keys()
        and all(fields.get(field) == value for field, value in route.presets.items())
    )


class Mcp(_OverHttp):
    """It speaks plain HTTP to `/mcp`, so that the times are the server's and not an SDK's."""

    def tool(self, label: str, by: str = "admin", /, **arguments: object) -> Json:
        call = {"name": label.split(maxsplit=1)[0], "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        result = self._request(label, by, "POST", "/mcp", message)["result"]
        if result.get("isError"):
            raise RuntimeError(f"{label} was refused: {result}")
        return result["structuredContent"]


class Cli(Timer):
    """From the start of the process to its exit."""

    async def run(self, label: str, *arguments: str, by: str = "admin") -> bytes:
        environment = self.home.environment | {"TASKLOOM_TOKEN": self.tokens[by]}
        with self.timing(label):
            command = label.split(maxsplit=1)[0]
            return await Home(self.home.folder, environment).run(command, *arguments)


def secret_hash() -> str:
    return secrets.token_hex(32)
