"""A real OpenID Connect provider, whose keys a test can rotate."""

import json
import secrets
from pathlib import Path

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from taskloom_services.local.child import Child
from taskloom_services.local.ports import LOOPBACK, free_port, http_url
from taskloom_services.local.program import Program
from taskloom_services.local.waiting import NotWorking
from tests.support.node import NODE_PROJECT
from tests.support.waiting import wait_for

AUDIENCE = "urn:taskloom"


def new_key(algorithm="RS256"):
    private = (
        ec.generate_private_key(ec.SECP256R1())
        if algorithm == "ES256"
        else rsa.generate_private_key(65537, 2048)
    )
    jwk = jwt.get_algorithm_by_name(algorithm).to_jwk(private, as_dict=True)
    jwk.pop("key_ops", None)
    return jwk | {"alg": algorithm, "kid": secrets.token_hex(4)}


class Provider:
    def __init__(self, node_tools: Path, logs: Path, http: httpx.AsyncClient):
        self._node, self._logs, self._http = node_tools / "node", logs, http
        self._port = free_port()
        self._child = None
        self.issuer = http_url(LOOPBACK, self._port)

    async def start(self, *keys):
        """Start afresh, publishing these keys and signing with the first."""
        await self.stop()
        self.keys = keys
        command = [self._node, "provider.js", str(self._port), json.dumps({"keys": keys})]
        self._child = Child(Program("provider", command, NODE_PROJECT), self._logs)
        await self._child.start()
        await wait_for(self._child, self._check)

    async def stop(self):
        if self._child:
            await self._child.kill()

    async def token(self, audience=AUDIENCE, **claims):
        response = await self._http.post(
            f"{self.issuer}/token",
            auth=("tests", "secret"),
            data={"grant_type": "client_credentials", "resource": audience},
            headers={"X-Claims": json.dumps(claims)},
        )
        assert response.is_success, response.text
        return response.json()["access_token"]

    async def _check(self):
        try:
            await self._http.get(f"{self.issuer}/jwks")
        except httpx.TransportError as error:
            raise NotWorking(str(error)) from error
