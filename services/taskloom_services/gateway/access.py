"""From a request's credential to the link on which its bearer speaks."""

import time

from taskloom.errors import Unauthenticated
from taskloom.link import Link
from taskloom.tokens import Token, is_sign_on_token
from taskloom_services.foundation.keys import authenticate
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.browser.passes import Caller, Pass
from taskloom_services.gateway.rate_limit import RateLimit
from taskloom_services.gateway.relay import Links
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.gateway.sso.sign_on import SignOn

#: An `Authorization` header, or a browser's session.
Credential = str | Pass | None


class Access:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._links = Links(runtime.nats)
        self.sign_on = SignOn(runtime, SignOnSettings.from_environment())
        self._rate_limit = RateLimit(runtime.settings.rate_limit)

    async def link(self, credential: Credential) -> Link:
        caller = await self.caller(credential)
        return await self._links.link(caller.workspace, caller.key)

    async def caller(self, credential: Credential) -> Caller:
        """Check a credential, each time it is asked, and count the request."""
        # Counting comes second, or anybody who knows a key's id could use up its requests.
        caller = await self._identify(credential)
        self._rate_limit.spend((caller.workspace, caller.key), time.monotonic())
        return caller

    async def aclose(self) -> None:
        await self.sign_on.aclose()
        await self._links.aclose()

    async def _identify(self, credential: Credential) -> Caller:
        if isinstance(credential, Pass):
            return await credential.holder(self._runtime.pool)
        scheme, _, text = (credential or "").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated(
                "The request has no token.", "Send `Authorization: Bearer TOKEN`."
            )
        if is_sign_on_token(text := text.strip()):
            identity, expires_at = await self.sign_on.admit(text)
            return Caller(identity.workspace, identity.key, expires_at)
        token = Token.parse(text)
        await authenticate(self._runtime.pool, token)
        return Caller(token.workspace, token.key)
