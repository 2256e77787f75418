"""Requests to the gateway, through `http.client`: any richer library loads too slowly."""

import contextlib
import http.client
import json
import os
import ssl
import time
from typing import Any, Final
from urllib.parse import urlsplit

from taskloom import limits, tls, tracing
from taskloom.connection import START_HINT, Connection
from taskloom.errors import LimitExceeded, Refusal, Unavailable
from taskloom.request_ids import rising_id
from taskloom.tokens import Token, is_sign_on_token

Json = dict[str, Any]

CONNECT_SECONDS: Final = 5
#: Longer than the gateway itself waits for the services, so that its explanation reaches us.
ANSWER_SECONDS: Final = 60
RESEND_SECONDS: Final = 30
RESEND_PAUSE_SECONDS: Final = 0.25

_URL_HINT: Final = "Set TASKLOOM_URL to the gateway's address, such as http://127.0.0.1:7420."


class GatewayClient:
    """Each method returns a reply's `result`, or raises its refusal."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._bearer = self.connection.token.strip()
        self._own_token = None if is_sign_on_token(self._bearer) else self.token

    @property
    def token(self) -> Token:
        """For connecting to NATS, so it refuses a sign-on token."""
        return Token.parse(self._bearer)

    @property
    def workspace(self) -> str:
        if self._own_token:
            return self._own_token.workspace
        return str(self.query("workspace.get")["workspace"])

    def command(self, name: str, /, **fields: Any) -> Json:
        return self._ask("v1/commands", {"id": new_request_id(), "type": name, **fields})

    def query(self, name: str, /, **fields: Any) -> Json:
        return self._ask("v1/queries", {"id": new_request_id(), "type": name, **fields})

    def sign_in_link(self) -> Json:
        """The `url` that signs a browser in as this key once, and when it `expires_at`."""
        return self._deliver_in_turn("auth/link", b"{}", ANSWER_SECONDS)

    def _ask(self, route: str, request: Json) -> Json:
        # A lone surrogate goes as a JSON escape, so that the server can name the field it is in.
        body = json.dumps(request, ensure_ascii=False).encode(errors="backslashreplace")
        if len(body) > limits.MESSAGE_BYTES:
            raise LimitExceeded(
                f"The request is over the limit of {limits.MESSAGE_BYTES // limits.MIB} MiB.",
                "Split it up, or shorten its texts.",
            )
        reply = self._deliver_in_turn(route, body, ANSWER_SECONDS + request.get("wait_seconds", 0))
        if not reply["ok"]:
            raise Refusal.from_wire(reply["error"])
        result: Json = reply["result"]
        return result

    def _deliver_in_turn(self, route: str, body: bytes, patience: float) -> Json:
        """Wait as long as the key's rate limit asks, within reason."""
        give_up_at = time.monotonic() + RESEND_SECONDS
        while True:
            try:
                return self._deliver(route, body, patience)
            except LimitExceeded as refusal:
                pause = refusal.details.get("retry_after_seconds")
                if pause is None or time.monotonic() + pause > give_up_at:
                    raise
                time.sleep(pause)

    def _deliver(self, route: str, body: bytes, patience: float) -> Json:
        link = self._connect()
        give_up_at = None
        while True:
            try:
                with contextlib.closing(link):
                    return self._post(link, route, body, patience)
            except (OSError, http.client.HTTPException) as error:
                if give_up_at is None:
                    tls.refuse_if_https(self.connection.url)
                # It may have been applied. The same id makes sending it again harmless.
                give_up_at = give_up_at or time.monotonic() + RESEND_SECONDS
                broke = isinstance(error, ConnectionError | http.client.IncompleteRead)
                if not broke or time.monotonic() > give_up_at:
                    raise Unavailable(
                        f"{self.connection.url} did not answer the request.",
                        "Check it with `taskloom status`. A command may still take effect.",
                    ) from error
                time.sleep(RESEND_PAUSE_SECONDS)

    def _connect(self) -> http.client.HTTPConnection:
        url = self.connection.url
        try:
            address = urlsplit(url)
            link = tls.http_connection(address.scheme, address.netloc, CONNECT_SECONDS)
            link.connect()
        except ssl.SSLError as error:
            raise tls.refusal(url, error) from error
        except OSError as error:
            message = f"No Taskloom server answers at {url}: {error.strerror or error}."
            raise Unavailable(message, START_HINT) from error
        except (ValueError, OverflowError, http.client.InvalidURL):
            raise Unavailable(f"{url} is not an HTTP address.", _URL_HINT) from None
        return link

    def _post(
        self, link: http.client.HTTPConnection, route: str, body: bytes, patience: float
    ) -> Json:
        path = f"{urlsplit(self.connection.url).path}/{route}"
        headers = {"Authorization": f"Bearer {self._bearer}", "Content-Type": "application/json"}
        if tracing.is_traceparent(traceparent := os.environ.get(tracing.VARIABLE, "")):
            headers[tracing.HEADER] = traceparent
        link.request("POST", path, body, headers)
        link.sock.settimeout(patience)
        response = link.getresponse()
        with contextlib.suppress(ValueError):
            match json.loads(response.read()):
                case ({"ok": bool()} | {"url": str(), "expires_at": str()}) as reply:
                    return dict(reply)
                case {"code": _, "message": _, "hint": _, "details": _} as problem:
                    raise Refusal.from_wire(problem)
        raise Unavailable(
            f"{self.connection.url} answered {response.status}, and not as Taskloom does.",
            _URL_HINT,
        )


def new_request_id() -> str:
    return rising_id(os.urandom(10).hex())
