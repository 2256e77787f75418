"""From a request's credential to the link on which its bearer speaks."""

import time

from taskloom.errors import Unauthenticated
from taskloom.link import Link
from taskloom.tokens import Token, is_sign_on_token
from taskloom_services.foundation.keys import authenticate
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.rate_limit import RateLimit
from taskloom_services.gateway.relay import Links
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.gateway.sso.sign_on import SignOn


class Access:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._links = Links(runtime.nats)
        self._sign_on = SignOn(runtime, SignOnSettings.from_environment())
        self._rate_limit = RateLimit(runtime.settings.rate_limit)

    async def link(self, authorization: str | None) -> Link:
        """Check an `Authorization` header, each time it is asked, and count the request."""
        # Counting comes second, or anybody who knows a key's id could use up its requests.
        caller = await self._workspace_and_key(authorization)
        self._rate_limit.spend(caller, time.monotonic())
        return await self._links.link(*caller)

    async def aclose(self) -> None:
        await self._sign_on.aclose()
        await self._links.aclose()

    async def _workspace_and_key(self, authorization: str | None) -> tuple[str, str]:
        scheme, _, text = (authorization or "").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated(
                "The request has no token.", "Send `Authorization: Bearer TOKEN`."
            )
        if is_sign_on_token(text := text.strip()):
            identity = await self._sign_on.admit(text)
            return identity.workspace, identity.key
        token = Token.parse(text)
        await authenticate(self._runtime.pool, token)
        return token.workspace, token.key
