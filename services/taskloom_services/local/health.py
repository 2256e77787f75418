"""Asking the gateway how it is. `status` imports this, so it must stay light."""

import http.client
from contextlib import closing
from typing import Final
from urllib.parse import urlsplit

from taskloom.errors import Refusal
from taskloom.tls import http_connection, refuse_if_https

ANSWER_SECONDS: Final = 5


def gateway_fault(url: str, path: str = "/readyz") -> str | None:
    """What is wrong, if anything. It goes direct, because a proxy cannot reach our loopback."""
    try:
        parts = urlsplit(url)
        with closing(http_connection(parts.scheme, parts.netloc, ANSWER_SECONDS)) as connection:
            connection.request("GET", parts.path.rstrip("/") + path)
            try:
                status = connection.getresponse().status
            except ConnectionError:
                refuse_if_https(url)
                raise
    except Refusal as refusal:
        return refusal.message
    except (OSError, ValueError, http.client.HTTPException) as error:
        return f"The gateway at {url} does not answer: {error}."
    return None if status == http.HTTPStatus.OK else f"{url}{path} answers {status}."
