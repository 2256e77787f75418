"""One caller on one connection, who times each call from sending it to the answer's last byte."""

import http.client
import json
import re
import time
from collections import defaultdict
from typing import Any
from urllib.parse import urlsplit

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Caller:
    """It speaks plain HTTP to `/mcp` too, so that the times are the server's and not an SDK's."""

    def __init__(self, url: str, token: str) -> None:
        self.milliseconds: defaultdict[str, list[float]] = defaultdict(list)
        self.token = token
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def close(self) -> None:
        self._connection.close()

    def route(self, label: str, body: object = None, token: str = "", **values: object) -> Any:
        """`label` is a method and a path, whose `{names}` are filled from `values`."""
        method, path = label.format(**values).split()
        return self._timed(label, method, path, body, token)

    def tool(self, label: str, token: str = "", /, **arguments: object) -> Any:
        """`label` begins with the tool's name."""
        call = {"name": label.split()[0], "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        result = self._timed(f"MCP {label}", "POST", "/mcp", message, token)["result"]
        if result.get("isError"):
            raise RuntimeError(f"{label} was refused: {result}")
        return result["structuredContent"]

    def called(self) -> set[str]:
        """The routes and tools, without their filters."""
        return {" ".join(re.split("[ ?]", label)[:2]) for label in self.milliseconds}

    def _timed(self, label: str, method: str, path: str, body: object, token: str) -> Any:
        headers = _HEADERS | {"Authorization": f"Bearer {token or self.token}"}
        content = None if body is None else json.dumps(body).encode()
        began = time.perf_counter()
        self._connection.request(method, path, content, headers)
        response = self._connection.getresponse()
        answer = response.read()
        self.milliseconds[label].append((time.perf_counter() - began) * 1000)
        if response.status >= http.client.BAD_REQUEST:
            raise RuntimeError(f"{method} {path} was refused: {answer!r}")
        return json.loads(answer)
