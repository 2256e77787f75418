"""Choosing ports."""

import random
import socket
from collections.abc import Container
from typing import Final

from taskloom_services.foundation.settings import Settings, SetupError

LOOPBACK: Final = "127.0.0.1"

#: Below the range of outgoing connections, one of which could take the port during a restart.
_CANDIDATES: Final = range(15_000, 32_000)
_TRIES: Final = 100


def bind_error(host: str, port: int) -> OSError | None:
    """What would keep a server from listening there."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError as error:
            return error
    return None


def free_port(preferred: int = 0, *, host: str = LOOPBACK, avoid: Container[int] = ()) -> int:
    """The preferred port if it is free, else any other."""
    error = None
    for port in (preferred, *random.sample(_CANDIDATES, _TRIES)):
        if port and port not in avoid and (error := bind_error(host, port)) is None:
            return port
    raise SetupError(f"Cannot listen on {host}: {error}.")


def gateway_url(settings: Settings) -> str:
    return http_url(settings.host, settings.port, "https" if settings.tls_cert_file else "http")


def http_url(host: str, port: int, scheme: str = "http") -> str:
    """How this machine reaches a server that listens on `host`."""
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
