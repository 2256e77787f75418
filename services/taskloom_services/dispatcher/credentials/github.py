"""The three requests that we make of GitHub's REST API."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from datetime import datetime
from http import HTTPStatus
from typing import Final, TypeVar

import httpx2
import msgspec

from taskloom_services.dispatcher.credentials.app import GitHubApp
from taskloom_services.dispatcher.credentials.errors import CredentialError

REQUEST_SECONDS: Final = 15
RETRY_PAUSES_SECONDS: Final = (0.25, 1.0, 4.0)
#: A longer wait is left to the caller, whose lease would run out meanwhile.
LONGEST_PAUSE_SECONDS: Final = 10
#: What GitHub asks for when it names no time.
RATE_LIMIT_SECONDS: Final = 60
MESSAGE_CHARACTERS: Final = 300

_HEADERS: Final = {
    "Accept": "application/vnd.github+json",
    "User-Agent": "taskloom",
    "X-GitHub-Api-Version": "2022-11-28",
}
_HINTS: Final[Mapping[int, str]] = {
    HTTPStatus.MOVED_PERMANENTLY: "The repository has moved: give its new name.",
    HTTPStatus.UNAUTHORIZED: "Check the App's id, its private key and this machine's clock.",
    HTTPStatus.FORBIDDEN: "Check that the App's installation is not suspended.",
    HTTPStatus.NOT_FOUND: "Check the repository's name, and that the App is installed on it.",
    HTTPStatus.UNPROCESSABLE_ENTITY: (
        "Give the App access to the repository, and the permission Contents: read and write."
    ),
}

_Reply = TypeVar("_Reply")


class Token(msgspec.Struct, frozen=True):
    token: str
    expires_at: datetime

    def __repr__(self) -> str:
        return f"Token(expires_at={self.expires_at})"

    @property
    def seconds_left(self) -> float:
        return self.expires_at.timestamp() - time.time()


class _Installation(msgspec.Struct):
    id: int


class _Problem(msgspec.Struct):
    message: str


async def mint(app: GitHubApp, *, read_only: bool) -> Token:
    """A token for the contents of the App's one repository, and nothing else."""
    purpose = f"give a token for {app.repository}"
    proof = await asyncio.to_thread(app.sign)
    async with _client(app.api_url, proof) as http:
        installation = app.installation_id
        if installation is None:
            found = await _request(http, "GET", f"/repos/{app.repository}/installation", purpose)
            installation = _read(found, _Installation, purpose).id
        scope = {
            "repositories": [app.repository.partition("/")[2]],
            "permissions": {"contents": "read" if read_only else "write"},
        }
        path = f"/app/installations/{installation}/access_tokens"
        return _read(await _request(http, "POST", path, purpose, scope), Token, purpose)


async def revoke(api_url: str, token: Token) -> None:
    purpose = "revoke a token"
    async with _client(api_url, token.token) as http:
        response = await _request(http, "DELETE", "/installation/token", purpose)
    # A token that has expired, or was revoked before a crash, cannot authenticate this request.
    if response.status_code not in (HTTPStatus.NO_CONTENT, HTTPStatus.UNAUTHORIZED):
        raise _refusal(response, purpose)


def _client(api_url: str, secret: str) -> httpx2.AsyncClient:
    headers = {**_HEADERS, "Authorization": f"Bearer {secret}"}
    return httpx2.AsyncClient(base_url=api_url, headers=headers, timeout=REQUEST_SECONDS)


async def _request(
    http: httpx2.AsyncClient, method: str, path: str, purpose: str, body: object = None
) -> httpx2.Response:
    pauses = iter(RETRY_PAUSES_SECONDS)
    while True:
        try:
            response = await http.request(method, path, json=body)
        except httpx2.RequestError as error:
            wait: float | None = 0
            trouble = f"{http.base_url} did not answer ({type(error).__name__})"
        else:
            wait, trouble = _seconds_to_wait(response), _answer(response)
        if wait is None:
            return response
        pause = next(pauses, None)
        if pause is None or wait > LONGEST_PAUSE_SECONDS:
            message = f"GitHub could not {purpose} just now: {trouble}."
            raise CredentialError(message, retry_after=wait)
        await asyncio.sleep(max(wait, pause))


def _seconds_to_wait(response: httpx2.Response) -> float | None:
    """None if asking again would not help."""
    status, headers = response.status_code, response.headers
    limited = status in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
    if not limited and not response.is_server_error:
        return None
    with contextlib.suppress(KeyError, ValueError):
        if "retry-after" in headers:
            return int(headers["retry-after"])
        if headers["x-ratelimit-remaining"] == "0":
            return max(int(headers["x-ratelimit-reset"]) - time.time(), 0)
    if status == HTTPStatus.FORBIDDEN and "rate limit" not in response.text.lower():
        return None
    return RATE_LIMIT_SECONDS if limited else 0


def _read(response: httpx2.Response, kind: type[_Reply], purpose: str) -> _Reply:
    if not response.is_success:
        raise _refusal(response, purpose)
    with contextlib.suppress(msgspec.DecodeError):
        return msgspec.json.decode(response.content, type=kind)
    raise CredentialError(f"{response.url} did not answer as GitHub does. Check `api_url`.")


def _refusal(response: httpx2.Response, purpose: str) -> CredentialError:
    hint = _HINTS.get(response.status_code, "")
    return CredentialError(f"GitHub refused to {purpose}: {_answer(response)}. {hint}".strip())


def _answer(response: httpx2.Response) -> str:
    try:
        message = msgspec.json.decode(response.content, type=_Problem).message
    except msgspec.DecodeError:
        message = response.reason_phrase
    return f"{response.status_code} {message[:MESSAGE_CHARACTERS].rstrip('.')}"
