"""The gateway's certificate, which can be renewed while it runs."""

import ssl
from pathlib import Path

import structlog

from taskloom.tls import load_certificate
from taskloom_services.foundation.settings import Settings, SetupError

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def server_context(settings: Settings) -> ssl.SSLContext | None:
    """None if the gateway is to speak plain HTTP."""
    if settings.tls_cert_file is None:
        return None
    try:
        certificate = _Certificate(settings.tls_cert_file, settings.tls_key_file)
    except OSError as error:
        raise SetupError(
            f"TASKLOOM_TLS_CERT_FILE ({settings.tls_cert_file}) cannot be used with "
            f"TASKLOOM_TLS_KEY_FILE: {error.strerror}."
        ) from error
    certificate.context.sni_callback = certificate.present
    return certificate.context


class _Certificate:
    def __init__(self, chain: Path, key: Path | None) -> None:
        self._chain, self._key = chain, key
        self._seen = self._stamps()
        self.context = self._load()

    def present(self, handshake: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        """OpenSSL calls this in every handshake, also one that names no host."""
        if (stamps := self._stamps()) != self._seen:
            self._seen = stamps
            try:
                self.context = self._load()
            except OSError as error:  # Such as between the renewal of one file and the other.
                log.warning("keeping the previous certificate", cause=error.strerror)
        handshake.context = self.context

    def _load(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        load_certificate(context, self._chain, self._key)
        return context

    def _stamps(self) -> list[tuple[int, int]]:
        try:
            found = [path.stat() for path in (self._chain, self._key) if path]
        except OSError:
            return []
        return [(each.st_ino, each.st_ctime_ns) for each in found]
