"""From a request's credential to the link on which its bearer speaks."""

from taskloom.errors import Unauthenticated
from taskloom.link import Link
from taskloom.tokens import Token
from taskloom_services.foundation.keys import authenticate
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.relay import Links


class Access:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._links = Links(runtime.nats)

    async def link(self, authorization: str | None) -> Link:
        """Check an `Authorization` header, each time it is asked."""
        scheme, _, text = (authorization or "").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated(
                "The request has no token.", "Send `Authorization: Bearer TOKEN`."
            )
        token = Token.parse(text)
        await authenticate(self._runtime.pool, token)
        return await self._links.link(token.workspace, token.key)

    async def aclose(self) -> None:
        await self._links.aclose()
