import json
from functools import partial

import httpx
import pytest

from tests.access.provider import AUDIENCE, Provider, new_key
from tests.support import Stack


@pytest.fixture(scope="package")
async def http():
    async with httpx.AsyncClient(trust_env=False, timeout=30) as client:
        yield client


@pytest.fixture(scope="package")
async def provider(node_tools, tmp_path_factory, http):
    running = Provider(node_tools, tmp_path_factory.mktemp("provider"), http)
    try:
        await running.start(new_key())
        yield running
    finally:
        await running.stop()


@pytest.fixture(scope="package")
async def stack(servers, provider, tmp_path_factory):
    """In place of the usual one: it trusts the provider, and has a rate limit within reach."""
    settings = {
        "rate_limit": 10,
        "oidc_issuer": provider.issuer,
        "oidc_audience": AUDIENCE,
        "oidc_client_id": "dashboard",
        "oidc_login_parameters": json.dumps({"resource": AUDIENCE, "scope": "openid tasks"}),
        "oidc_workspace_claim": "tenant",
        "oidc_actor_claim": "name",
        "oidc_role_claim": "role",
        "oidc_group_roles": json.dumps({"leads": "manager"}),
        "oidc_human_groups": json.dumps(["staff"]),
        "oidc_runtime_claim": "runtime",
        "oidc_session_claim": "session",
    }
    async with Stack.open(servers, tmp_path_factory.mktemp("home"), **settings) as trusting:
        await trusting.start_process("services", "writer", "auth", "reader", "gateway")
        yield trusting


@pytest.fixture
def sign_on(provider, team):
    """Gets a token of Ada, a worker in the team. Claims given to it replace hers."""
    return partial(provider.token, tenant=team.workspace, sub="u-1", name="ada", role="worker")


@pytest.fixture
def ask(http, stack):
    """Asks the gateway who bears a token."""

    async def whoami(token):
        return await http.post(
            f"{stack.url}/v1/queries",
            json={"id": "1", "type": "workspace.get"},
            headers={"Authorization": f"Bearer {token}"},
        )

    return whoami
