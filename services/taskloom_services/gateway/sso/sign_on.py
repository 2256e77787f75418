"""From an access token to a key, since the writer knows callers only by their keys."""

import time
from datetime import UTC, datetime
from typing import Final

import asyncpg

from taskloom.errors import Forbidden, InvalidCommand, LimitExceeded, Unauthenticated
from taskloom.link import Link, result_of
from taskloom.subjects import SYSTEM
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.foundation.system import PATIENCE_SECONDS
from taskloom_services.gateway.sso.code_flow import CodeFlow
from taskloom_services.gateway.sso.identity import (
    ASK_OPERATOR,
    Identity,
    identity_of,
    no_such_workspace,
)
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.gateway.sso.signing_keys import SigningKeys
from taskloom_services.gateway.sso.verification import verified_claims

_STANDING: Final = sql("gateway", "sign_on_standing")
_LATEST_EXPIRY: Final = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class SignOn:
    def __init__(self, runtime: Runtime, settings: SignOnSettings) -> None:
        self._runtime = runtime
        self._settings = settings
        self._keys = SigningKeys(settings.issuer) if settings.issuer else None

    @property
    def has_code_flow(self) -> bool:
        return self._settings.client_id is not None

    @property
    def code_flow(self) -> CodeFlow:
        if self._keys is None or not self.has_code_flow:
            raise Unauthenticated("This server has no TASKLOOM_OIDC_CLIENT_ID.", ASK_OPERATOR)
        return CodeFlow(self._settings, self._keys)

    async def admit(self, token: str) -> tuple[Identity, datetime]:
        """Who bears the token, and until when. Their key exists by the time this returns."""
        if self._keys is None:
            raise Unauthenticated(
                "That is a sign-on token, and this server has no sign-on provider.",
                "Use a token from `taskloom key create`, or give the server TASKLOOM_OIDC_ISSUER.",
            )
        claims = await verified_claims(token, self._keys, self._settings)
        identity = identity_of(claims, self._settings)
        standing = await self._standing(identity)
        if standing["revoked"]:
            raise Unauthenticated(
                f"The key of {identity.actor} has been revoked.",
                "Ask an admin of the workspace for a new key: `taskloom key create`.",
            )
        if not standing["has_key"]:
            await self._create_key(identity)
        return identity, datetime.fromtimestamp(min(float(claims["exp"]), _LATEST_EXPIRY), UTC)

    async def aclose(self) -> None:
        if self._keys:
            await self._keys.aclose()

    async def _standing(self, who: Identity) -> asyncpg.Record:
        standing = await self._runtime.pool.fetchrow(
            _STANDING, who.workspace, who.subject, who.key, who.runtime, who.session_id
        )
        if standing is None:
            raise no_such_workspace(who.workspace)
        return standing

    async def _create_key(self, identity: Identity) -> None:
        command = {"type": "key.create", "secret_hash": identity.secret_hash, **identity._asdict()}
        workspace = command.pop("workspace")
        async with Link(self._runtime.nats, workspace, SYSTEM, timeout=PATIENCE_SECONDS) as link:
            # Under one id, first requests that race are one command, with one outcome.
            # It changes each minute, or a refusal's receipt would outlast its cause.
            command_id = f"0-sign-on-{identity.secret_hash}-{time.time() // 60:.0f}"
            reply = await link.command({"id": command_id, **command})
        try:
            result_of(reply)
        except (InvalidCommand, LimitExceeded) as refusal:
            raise Forbidden(
                f"The access token cannot be given a key. {refusal.message}", ASK_OPERATOR
            ) from None
