"""TLS towards the gateway and NATS. The CLI imports this, so it must stay light."""

import contextlib
import http.client
import ssl
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Final, NoReturn
from urllib.parse import urlsplit

from taskloom.connection import absolute_variables
from taskloom.errors import Unavailable

if TYPE_CHECKING:
    from logging import LogRecord

CA_FILE: Final = "TASKLOOM_CA_FILE"
CERT_FILE: Final = "TASKLOOM_CLIENT_CERT_FILE"
KEY_FILE: Final = "TASKLOOM_CLIENT_KEY_FILE"
VARIABLES: Final = (CA_FILE, CERT_FILE, KEY_FILE)


def variables() -> dict[str, str]:
    """Those that are set, for a process that starts in another folder."""
    return absolute_variables(VARIABLES)


def client_context() -> ssl.SSLContext:
    """It trusts only TASKLOOM_CA_FILE if that is set, and else what the system does."""
    authority, certificate, key = map(variables().get, VARIABLES)
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        _refuse(f"{CA_FILE} ({authority})", error.strerror)
    if key and not certificate:
        _refuse(KEY_FILE, f"{CERT_FILE} is not set")
    if certificate:
        try:
            load_certificate(context, certificate, key)
        except OSError as error:
            _refuse(f"{CERT_FILE} ({certificate}) with its key", error.strerror)
    return context


def http_connection(scheme: str, address: str, timeout: float) -> http.client.HTTPConnection:
    if scheme == "https":
        return http.client.HTTPSConnection(address, timeout=timeout, context=client_context())
    if scheme == "http":
        return http.client.HTTPConnection(address, timeout=timeout)
    raise ValueError("it is not an HTTP address")


def refuse_if_https(url: str) -> None:
    """For a plain HTTP connection that was closed unanswered, as a TLS server closes it."""
    address = urlsplit(url)
    if address.scheme != "http":
        return
    probe = http.client.HTTPSConnection(address.hostname or "", address.port or 80, timeout=1)
    try:
        with contextlib.closing(probe), contextlib.suppress(ssl.SSLCertVerificationError):
            probe.connect()
    except OSError:
        return
    secure = address._replace(scheme="https").geturl()
    raise Unavailable(f"The server at {url} speaks TLS.", f"Set TASKLOOM_URL to {secure}.")


def nats_context(servers: Iterable[str]) -> ssl.SSLContext | None:
    """With a context, nats-py sends nothing to a server that offers no TLS."""
    if not any(server.startswith("tls://") for server in servers):
        return None
    import logging

    logging.getLogger("asyncio").addFilter(_is_not_about_eof)
    return client_context()


def load_certificate(
    context: ssl.SSLContext, certificate: str | Path, key: str | Path | None
) -> None:
    def no_passphrase() -> NoReturn:  # Without it, OpenSSL would ask at the terminal.
        raise OSError(0, "the key has a passphrase")

    context.load_cert_chain(certificate, key, no_passphrase)


def refusal(url: str, error: Exception) -> Unavailable:
    """Why there is no TLS connection to a server that answered."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return Unavailable(
            f"The certificate of {url} is not trusted: {error.verify_message.rstrip('.')}.",
            f"Use a name that is on it, and set {CA_FILE} if a private authority signed it.",
        )
    return Unavailable(
        f"TLS with {url} failed: {error}.",
        f"Check that it speaks TLS. If it asks for a certificate, set {CERT_FILE} and {KEY_FILE}.",
    )


def _is_not_about_eof(record: "LogRecord") -> bool:
    """The way that nats-py starts TLS makes asyncio warn, harmlessly, when a connection ends."""
    return not str(record.msg).startswith("returning true from eof_received()")


def _refuse(what: str, cause: str | None) -> NoReturn:
    raise Unavailable(f"{what} cannot be used: {cause}.", "Name files in PEM format.") from None
