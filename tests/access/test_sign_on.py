import asyncio

import jwt
import pytest

from taskloom.connection import Connection
from taskloom.errors import Forbidden, InvalidCommand
from taskloom.tokens import Token
from taskloom_services.cli.gateway import Gateway
from tests.access.provider import new_key
from tests.support.shell import Shell


def caller(response):
    assert response.status_code == 200, response.text
    return response.json()["result"]["caller"]


def refusal(response, status):
    assert response.status_code == status, response.text
    assert response.json()["hint"]
    return response.json()["message"]


def claims_of(token):
    return jwt.decode(token, options={"verify_signature": False})


async def test_claims_become_the_actor_its_role_and_its_session(sign_on, ask):
    token = await sign_on(groups=["staff", "leads"], runtime="acp", session="s-1")

    key = caller(await ask(token))

    expected = {"actor": "ada", "human": True, "role": "manager", "runtime": "acp"}
    assert key == key | expected | {"session_id": "s-1"}


async def test_first_requests_that_race_share_one_key(sign_on, ask):
    tokens = [await sign_on(jti=str(number)) for number in range(8)]

    responses = await asyncio.gather(*map(ask, tokens))

    assert len({caller(response)["key"] for response in responses}) == 1


@pytest.mark.parametrize(
    ("claims", "status", "cause"),
    [
        ({"exp": 1_000_000_000}, 401, "expired"),
        ({"exp": None}, 401, "exp"),
        ({"nbf": 9_000_000_000}, 401, "not yet valid"),
        ({"audience": "urn:another"}, 401, "Audience"),
        ({"iss": "https://another.invalid"}, 401, "issuer"),
        ({"sub": None}, 401, "sub"),
        ({"sub": "a\0b"}, 403, "`sub`"),
        ({"role": None}, 403, "no role"),
        ({"role": "system", "groups": ["admin"]}, 403, "no role"),
        ({"tenant": "nowhere"}, 403, "unknown workspace"),
        ({"tenant": "a.b >"}, 403, "unknown workspace"),
        ({"tenant": None}, 403, "`tenant`"),
        ({"name": ["ada"]}, 403, "`name`"),
        ({"name": "admin", "groups": "staff"}, 403, "taken by a local actor"),
        ({"session": "s" * 101}, 403, "session_id"),
    ],
)
async def test_a_token_with_a_wrong_claim_is_refused_with_the_cause(
    sign_on, ask, claims, status, cause
):
    assert cause in refusal(await ask(await sign_on(**claims)), status)


async def test_a_token_that_the_provider_did_not_sign_is_refused(sign_on, ask, provider):
    claims, named = claims_of(await sign_on()), {"kid": provider.keys[0]["kid"]}
    tokens = [
        jwt.encode(claims, None, "none", named),
        jwt.encode(claims, provider.keys[0]["n"], "HS256", named),
        jwt.encode(claims, jwt.PyJWK(new_key()), "RS256", named),
        jwt.encode(claims, jwt.PyJWK(new_key("ES256")), "ES256"),
        "eyJhbGciOi.e30.",
    ]

    for token in tokens:
        assert "not valid" in refusal(await ask(token), 401)


async def test_two_subjects_never_become_one_actor(sign_on, ask):
    tokens = [await sign_on(sub=subject) for subject in ("u-1", "u-2")]

    responses = await asyncio.gather(*map(ask, tokens))

    assert sorted(response.status_code for response in responses) == [200, 403]


async def test_a_local_key_cannot_join_or_pose_as_an_actor_who_signs_on(sign_on, ask, team, stack):
    subject = caller(await ask(await sign_on()))["subject"]
    admin = Gateway(Connection(stack.url, team.token))
    posing = {"actor": "ada", "role": "worker", "secret_hash": "0" * 64, "subject": subject}

    with pytest.raises(InvalidCommand, match="single sign-on"):
        await team.token_for("ada")
    with pytest.raises(Forbidden):
        await asyncio.to_thread(admin.command, "key.create", **posing)


async def test_the_key_has_no_token_of_its_own(sign_on, ask, team):
    key = caller(await ask(await sign_on()))["key"]

    assert "unknown" in refusal(await ask(Token(team.workspace, key, "a" * 43).text), 401)


async def test_revoking_the_key_stops_its_subject_under_any_name_or_role(sign_on, ask, loom):
    await loom.revoke_key(caller(await ask(await sign_on()))["key"])

    for change in ({}, {"role": "manager"}, {"name": "ada2"}, {"session": "s-1"}):
        assert "revoked" in refusal(await ask(await sign_on(**change)), 401)
    assert caller(await ask(await sign_on(sub="u-2", name="lin")))["actor"] == "lin"


async def test_revoking_a_sessions_key_stops_only_that_session(sign_on, ask, loom):
    await loom.revoke_key(caller(await ask(await sign_on(session="s-1")))["key"])

    assert "revoked" in refusal(await ask(await sign_on(session="s-1", role="viewer")), 401)
    assert caller(await ask(await sign_on(session="s-2")))["session_id"] == "s-2"


async def test_an_admin_who_signs_on_does_not_replace_the_last_admin_key(sign_on, ask, team):
    signed_on = caller(await ask(await sign_on(role="admin")))["key"]

    with pytest.raises(Forbidden, match="last admin key"):
        await team.admin.revoke_key(Token.parse(team.token).key)
    await team.admin.revoke_key(signed_on)


async def test_the_command_line_works_with_a_sign_on_token(sign_on, team):
    shell = Shell(team.env).setting(TASKLOOM_TOKEN=await sign_on(role="admin"))

    await shell.ok("add 'Fix login' --id login")
    claimed = await shell.json("claim login")
    created = await shell.json("key create lin")

    assert claimed["task"]["assignee"] == "ada"
    assert created["workspace"] == team.workspace
    assert "taskloom key create" in await shell.refused("work -- true")


async def test_a_new_signing_key_works_at_once_and_a_withdrawn_one_stops(sign_on, ask, provider):
    old_token = await sign_on()
    caller(await ask(old_token))

    await provider.start(new_key("ES256"))

    assert caller(await ask(await sign_on()))["actor"] == "ada"
    assert "None of the provider's keys" in refusal(await ask(old_token), 401)


async def test_while_the_provider_is_down_only_unknown_keys_are_unavailable(sign_on, ask, provider):
    known, upcoming = await sign_on(), new_key("PS256")
    caller(await ask(known))
    unknown = jwt.encode(claims_of(known), jwt.PyJWK(upcoming), "PS256", {"kid": upcoming["kid"]})
    expired = jwt.encode({"exp": 1}, jwt.PyJWK(upcoming), "PS256", {"kid": upcoming["kid"]})

    await provider.stop()
    during = await ask(known), await ask(unknown), await ask(expired)
    await provider.start(upcoming)

    assert [response.status_code for response in during] == [200, 503, 401]
    assert caller(await ask(unknown))["actor"] == "ada"
