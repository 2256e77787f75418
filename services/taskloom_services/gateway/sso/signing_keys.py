"""The provider's public keys: found by discovery, kept, and fetched again as they rotate."""

import asyncio
import math
import time
from typing import Any, Final

import httpx2
import structlog
from pydantic import BaseModel

from taskloom.errors import Unavailable
from taskloom_services.gateway.sso.settings import ProviderUrl

FETCH_SECONDS: Final = 5
#: Anybody can send a token that names an unknown key, and must not flood the provider that way.
FETCH_PAUSE_SECONDS: Final = 1
REFRESH_AFTER_SECONDS: Final = 5 * 60
#: Past this, a key may have been withdrawn for too long to be believed without asking.
TRUSTED_SECONDS: Final = 15 * 60

Jwk = dict[str, Any]

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class _Discovery(BaseModel):
    issuer: str
    jwks_uri: ProviderUrl


class _KeySet(BaseModel):
    keys: list[Jwk]


class SigningKeys:
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self.http = httpx2.AsyncClient(timeout=FETCH_SECONDS)
        self._keys: list[Jwk] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetch: asyncio.Task[bool] | None = None

    async def named(self, key_id: str | None) -> list[Jwk]:
        """The keys with this id, or all of them for a token that names none."""
        age = time.monotonic() - self._fetched_at
        if age > TRUSTED_SECONDS or not self._known(key_id):
            # Shielded, because other requests wait for the same fetch.
            if not await asyncio.shield(self._fetching()):
                raise Unavailable(
                    "The server cannot get the sign-on provider's keys, to check the token.",
                    "Try again shortly. The server's log has the cause.",
                )
        elif age > REFRESH_AFTER_SECONDS:
            self._fetching()
        return self._known(key_id)

    async def discovery_document(self) -> bytes:
        return await self._get(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration")

    async def aclose(self) -> None:
        if self._fetch:
            self._fetch.cancel()
        await self.http.aclose()

    def _known(self, key_id: str | None) -> list[Jwk]:
        return [key for key in self._keys if key_id in (None, key.get("kid"))]

    def _fetching(self) -> asyncio.Task[bool]:
        if self._fetch is None or self._fetch.done():
            self._fetch = asyncio.create_task(self._fetch_in_turn())
        return self._fetch

    async def _fetch_in_turn(self) -> bool:
        # Waiting out the pause, rather than refusing, lets a new key's first token in.
        await asyncio.sleep(max(0, self._tried_at + FETCH_PAUSE_SECONDS - time.monotonic()))
        try:
            async with asyncio.timeout(FETCH_SECONDS):
                self._keys = await self._download()
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError) as error:
            log.warning("cannot get the provider's keys", issuer=self._issuer, cause=repr(error))
            return False
        finally:
            self._tried_at = time.monotonic()
        self._fetched_at = self._tried_at
        return True

    async def _download(self) -> list[Jwk]:
        discovery = _Discovery.model_validate_json(await self.discovery_document())
        if discovery.issuer != self._issuer:
            raise ValueError(f"TASKLOOM_OIDC_ISSUER must be exactly {discovery.issuer}")
        published = _KeySet.model_validate_json(await self._get(discovery.jwks_uri))
        return [key for key in published.keys if key.get("use", "sig") == "sig"]

    async def _get(self, url: str) -> bytes:
        return (await self.http.get(url)).raise_for_status().content
