"""The authorization code flow with PKCE, by which a browser gets us an access token."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Mapping
from typing import NamedTuple, Self

import httpx2
from pydantic import BaseModel

from taskloom.errors import Unauthenticated, Unavailable
from taskloom_services.gateway.sso.settings import ProviderUrl, SignOnSettings
from taskloom_services.gateway.sso.signing_keys import SigningKeys


class Attempt(NamedTuple):
    """The browser keeps it meanwhile, so it may come back to any gateway."""

    state: str
    verifier: str
    landing: str

    @classmethod
    def begin(cls, landing: str) -> Self:
        return cls(secrets.token_urlsafe(32), secrets.token_urlsafe(48), landing)


class _Endpoints(BaseModel):
    authorization_endpoint: ProviderUrl
    token_endpoint: ProviderUrl


class _Grant(BaseModel):
    access_token: str


class CodeFlow:
    def __init__(self, settings: SignOnSettings, provider: SigningKeys) -> None:
        self._settings = settings
        self._provider = provider

    async def address(self, attempt: Attempt, callback: str) -> str:
        """Where the browser signs in."""
        digest = hashlib.sha256(attempt.verifier.encode()).digest()
        parameters = {
            "scope": "openid profile",
            **self._settings.login_parameters,
            "response_type": "code",
            "client_id": self._settings.client_id,
            "redirect_uri": callback,
            "state": attempt.state,
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        endpoint = (await self._endpoints()).authorization_endpoint
        return str(httpx2.URL(endpoint).copy_merge_params(parameters))

    async def redeem(self, attempt: Attempt, callback: str, answer: Mapping[str, str]) -> str:
        """The access token for the provider's answer. It has yet to be checked."""
        state = answer.get("state", "")
        if not state or not hmac.compare_digest(state.encode(), attempt.state.encode()):
            raise Unauthenticated("This browser did not begin that sign-on.", "Sign in again.")
        if "code" not in answer:
            raise Unauthenticated(f"The provider answered {answer.get('error')!r}.")
        secret = self._settings.client_secret
        form = {
            "grant_type": "authorization_code",
            "code": answer["code"],
            "code_verifier": attempt.verifier,
            "redirect_uri": callback,
            "client_id": self._settings.client_id,
            "client_secret": secret.get_secret_value() if secret else None,
            "resource": self._settings.login_parameters.get("resource"),
        }
        endpoint = (await self._endpoints()).token_endpoint
        try:
            given = {name: value for name, value in form.items() if value}
            response = (await self._provider.http.post(endpoint, data=given)).raise_for_status()
            return _Grant.model_validate_json(response.content).access_token
        except (httpx2.HTTPError, ValueError) as error:
            # A ValueError may quote the provider's answer, with other tokens in it.
            cause = error if isinstance(error, httpx2.HTTPError) else "its answer has none"
            raise Unauthenticated(f"The provider gave no access token: {cause}.") from None

    async def _endpoints(self) -> _Endpoints:
        try:
            return _Endpoints.model_validate_json(await self._provider.discovery_document())
        except (httpx2.HTTPError, ValueError) as error:
            raise Unavailable(f"Cannot find the provider's endpoints: {error!r}.") from None
