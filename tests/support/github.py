"""A GitHub on loopback: the App endpoints of its REST API, and one repository over smart HTTP.

with MockGitHub.serving(folder, checkout) as github:
    table = github.profile_table  # for a profile's `github`
    ...
    assert not github.live_tokens
"""

import base64
import contextlib
import json
import os
import secrets
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple, Self

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.loopback import serving_on_loopback
from tests.support.repositories import git

APP_ID = "4242"
INSTALLATION = 77
OWNER, NAME = "acme", "widgets"
API = "/api/v3"


class Reply(NamedTuple):
    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()


def problem(status: int, message: str, headers: dict[str, object] | None = None) -> Reply:
    body = {"message": message, "documentation_url": "https://docs.github.com/rest"}
    pairs = tuple((name, str(value)) for name, value in (headers or {}).items())
    return Reply(status, json.dumps(body).encode(), pairs)


@dataclass
class Grant:
    expires: float
    repositories: list[str] | None
    permissions: dict[str, str]
    revoked: bool = False


@cache
def _app_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class MockGitHub:
    folder: Path
    url: str = ""
    token_seconds: float = 3600
    contents: str = "write"
    """The permission that the App was granted."""
    next_replies: list[Reply] = field(default_factory=list)
    """The next API requests get these, in place of their answers."""
    grants: dict[str, Grant] = field(default_factory=dict)
    api_requests: list[str] = field(default_factory=list)
    offered: list[tuple[str, str]] = field(default_factory=list)
    """Each path for which git sent a password, with that password."""

    @classmethod
    @contextlib.contextmanager
    def serving(cls, folder: Path, checkout: Path) -> Iterator[Self]:
        """The repository starts as a copy of the checkout's."""
        github = cls(folder)
        git(checkout, "clone", "--bare", "--template=", ".", github.bare)
        pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
        github.key_file.write_bytes(
            _app_key().private_bytes(pem, form, serialization.NoEncryption())
        )
        handler = type("Handler", (_Handler,), {"github": github})
        with serving_on_loopback(handler) as github.url:
            yield github

    @property
    def bare(self) -> Path:
        return self.folder / OWNER / f"{NAME}.git"

    @property
    def key_file(self) -> Path:
        return self.folder / "app.pem"

    @property
    def profile_table(self) -> dict[str, Any]:
        return {
            "app_id": APP_ID,
            "private_key_file": str(self.key_file),
            "api_url": self.url + API,
            "repository": f"{OWNER}/{NAME}",
        }

    @property
    def live_tokens(self) -> list[str]:
        grants = self.grants.items()
        return [token for token, each in grants if not each.revoked and each.expires > time.time()]

    def answer_api(self, route: str, bearer: str, body: bytes) -> Reply:
        self.api_requests.append(route)
        if self.next_replies:
            return self.next_replies.pop(0)
        if route == "DELETE /installation/token":
            if bearer not in self.live_tokens:
                return problem(401, "Bad credentials")
            self.grants[bearer].revoked = True
            return Reply(204)
        if not _is_the_app(bearer):
            return problem(401, "A JSON web token could not be decoded")
        if route == f"GET /repos/{OWNER}/{NAME}/installation":
            return Reply(200, json.dumps({"id": INSTALLATION, "app_id": int(APP_ID)}).encode())
        if route == f"POST /app/installations/{INSTALLATION}/access_tokens":
            return self._mint(json.loads(body or "{}"))
        return problem(404, "Not Found")

    def _mint(self, scope: dict[str, Any]) -> Reply:
        permissions = scope.get("permissions", {"contents": self.contents})
        if scope.get("repositories", [NAME]) != [NAME]:
            return problem(422, "There is at least one repository that is not accessible.")
        if permissions not in ({"contents": "read"}, {"contents": self.contents}):
            return problem(422, "The permissions requested are not granted to this installation.")
        token, expires = f"ghs_{secrets.token_hex(18)}", time.time() + self.token_seconds
        self.grants[token] = Grant(expires, scope.get("repositories"), permissions)
        reply = {
            "token": token,
            "expires_at": f"{datetime.fromtimestamp(expires, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "permissions": permissions | {"metadata": "read"},
            "repository_selection": "selected",
        }
        return Reply(201, json.dumps(reply).encode())

    def answer_git(self, target: str, login: str, request: dict[str, str], body: bytes) -> Reply:
        path, _, query = target.partition("?")
        user, _, token = base64.b64decode(login).decode().partition(":")
        if token:
            self.offered.append((path, token))
        if user != "x-access-token" or token not in self.live_tokens:
            return Reply(401, headers=(("WWW-Authenticate", 'Basic realm="GitHub"'),))
        if "git-receive-pack" in target and self.grants[token].permissions["contents"] != "write":
            return Reply(403, b"Write access to repository not granted.")
        variables = {"PATH_INFO": path, "QUERY_STRING": query, "REMOTE_USER": user}
        variables |= {"GIT_PROJECT_ROOT": str(self.folder), "GIT_HTTP_EXPORT_ALL": "1"}
        environment = {**os.environ, **request, **variables}
        output = subprocess.check_output(["git", "http-backend"], input=body, env=environment)
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), content, tuple(headers.items()))


def _is_the_app(bearer: str) -> bool:
    try:
        required = {"require": ["iat", "exp"]}
        claims = jwt.decode(bearer, _app_key().public_key(), ["RS256"], required, issuer=APP_ID)
    except jwt.PyJWTError:
        return False
    return claims["exp"] <= time.time() + 600


class _Handler(BaseHTTPRequestHandler):
    github: MockGitHub

    def do_GET(self) -> None:
        reply = self._answer(self._body())
        self.send_response(reply.status)
        for name, value in (*reply.headers, ("Content-Length", str(len(reply.body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_POST = do_DELETE = do_GET  # noqa: N815

    def _answer(self, body: bytes) -> Reply:
        secret = self.headers.get("Authorization", "").partition(" ")[2]
        if self.path.startswith(API):
            route = f"{self.command} {self.path.removeprefix(API)}"
            return self.github.answer_api(route, secret, body)
        request = {
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        return self.github.answer_git(self.path, secret, request, body)

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def log_message(self, format: str, *args: object) -> None:
        pass
