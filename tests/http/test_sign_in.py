"""A browser's way in, and what its cookie may and may not do."""

import asyncio
import contextlib

import httpx
import pytest

from taskloom_services.local.checks import postgres_connection
from taskloom_services.local.ports import LOOPBACK, free_port, http_url
from tests.support import eventually
from tests.support.browser import sign_in_link

OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


def new_browser(url):
    return httpx.AsyncClient(base_url=url, trust_env=False, timeout=30)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
async def browser(stack):
    async with new_browser(stack.url) as client:
        yield client


@pytest.fixture
async def signed_in(browser, team):
    (await browser.post("/auth/session", headers=bearer(team.token))).raise_for_status()
    return browser


async def is_signed_in(browser):
    return (await browser.get("/auth/session")).json()["signed_in"]


async def expire_passes(stack, team):
    async with postgres_connection(stack.database_url) as database:
        statement = "UPDATE browser_passes SET expires_at = now() WHERE workspace = $1"
        await database.execute(statement, team.workspace)


async def test_a_link_signs_in_as_the_key_that_asked_for_it(browser, stack, team):
    link = await sign_in_link(stack.url, await team.token_for("vi", "viewer"), "/?view=list")

    assert (await browser.get(link)).headers["location"] == "/?view=list"
    assert (await browser.get("/v1/workspace")).json()["caller"]["actor"] == "vi"
    refused = await browser.post("/v1/tasks", json={"title": "No"}, headers=OWN_PAGE)
    assert refused.json()["details"]["role"] == "viewer"


async def test_one_of_many_racers_on_two_gateways_gets_to_use_a_link(own_stack):
    stack, port = await own_stack("gateway"), free_port()
    await stack.start_process("second", "gateway", port=port)
    urls = [stack.url, http_url(LOOPBACK, port)]
    path = (await sign_in_link(stack.url, stack.token)).removeprefix(stack.url)

    async with new_browser(stack.url) as browser:

        async def second_is_up():
            with contextlib.suppress(httpx.TransportError):
                return await browser.get(f"{urls[1]}/healthz")

        await eventually(second_is_up)
        answers = await asyncio.gather(*(browser.get(url + path) for url in urls * 4))
        landings = sorted(answer.headers["location"] for answer in answers)
        assert landings == ["/", *["/?sign_in_error=link"] * 7]

        for url in urls:
            await browser.post(f"{url}/auth/session", headers=bearer(stack.token))
        await browser.delete(f"{urls[0]}/auth/session", headers=OWN_PAGE)
        standings = [(await browser.get(f"{url}/auth/session")).json() for url in urls]
        assert [each["signed_in"] for each in standings] == [False, True]


async def test_links_and_sessions_expire(signed_in, stack, team):
    link = await sign_in_link(stack.url, team.token)
    await expire_passes(stack, team)

    assert (await signed_in.get(link)).headers["location"] == "/?sign_in_error=link"
    assert (await signed_in.get("/v1/board")).status_code == 401


async def test_a_links_code_is_no_session_and_a_session_makes_no_link(signed_in, stack, team):
    assert (await signed_in.post("/auth/link", headers=OWN_PAGE)).status_code == 401

    code = httpx.URL(await sign_in_link(stack.url, team.token)).params["code"]
    [name] = signed_in.cookies
    assert (await signed_in.get("/v1/board", headers={"Cookie": f"{name}={code}"})).is_client_error


@pytest.mark.parametrize(
    "landing", ["//example.org", "/\\example.org", "https://example.org", "/\t/x"]
)
async def test_a_link_lands_on_this_server_only(browser, stack, team, landing):
    link = httpx.URL(await sign_in_link(stack.url, team.token)).copy_set_param("next", landing)

    assert (await browser.get(link)).headers["location"] == "/"


async def test_the_cookie_is_guarded_and_holds_no_token(browser, team):
    plain = await browser.post("/auth/session", headers=bearer(team.token))
    proxied = await browser.post(
        "/auth/session", headers=bearer(team.token) | {"X-Forwarded-Proto": "https"}
    )

    cookie = plain.headers["set-cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=strict", "expires="))
    assert not any(part in cookie for part in ("Secure", *team.token.split(".")[2:]))
    assert proxied.headers["set-cookie"].startswith("__Host-")
    assert "Secure" in proxied.headers["set-cookie"]


async def test_a_wrong_token_gets_no_cookie(browser, team):
    response = await browser.post("/auth/session", headers=bearer(team.token + "x"))

    assert (response.status_code, await is_signed_in(browser)) == (401, False)


async def test_the_cookie_serves_commands_and_streams(signed_in):
    created = await signed_in.post("/v1/tasks", json={"title": "By cookie"}, headers=OWN_PAGE)
    assert created.status_code == 201

    async with signed_in.stream("GET", "/v1/events?after=0&type=task.created") as stream:
        lines = stream.aiter_lines()
        assert "By cookie" in await anext(line async for line in lines if line.startswith("data"))


async def test_signing_out_ends_a_copy_of_the_cookie_too(signed_in):
    copy = {"Cookie": "=".join(*signed_in.cookies.items())}
    await signed_in.delete("/auth/session", headers=OWN_PAGE)

    assert not signed_in.cookies
    assert (await signed_in.get("/v1/board", headers=copy)).status_code == 401


async def test_a_session_and_its_stream_end_with_the_key(browser, team):
    key = await team.admin.create_key("lin", "manager")
    await browser.post("/auth/session", headers=bearer(key.token))

    async with browser.stream("GET", "/v1/events") as stream:
        await team.admin.revoke_key(key.key)
        await stream.aread()
    assert (stream.status_code, await is_signed_in(browser)) == (200, False)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
async def test_another_site_cannot_act_with_the_cookie(signed_in, loom, headers):
    command = {"id": "1", "type": "task.create", "title": "Forged"}

    assert (await signed_in.post("/v1/commands", json=command, headers=headers)).status_code == 403
    assert (await signed_in.delete("/auth/session", headers=headers)).status_code == 403
    assert (await loom.list()).total == 0


async def test_the_pages_own_origin_is_enough_where_a_browser_says_no_more(signed_in, stack):
    headers = {"Origin": stack.url}

    assert (await signed_in.post("/v1/tasks", json={"title": "Ours"}, headers=headers)).is_success


@pytest.mark.parametrize("path", ["/", "/v1/board", "/auth/session", "/auth/link?code=x"])
async def test_a_rebound_name_is_refused(signed_in, stack, path):
    headers = OWN_PAGE | {"Host": f"rebound.example:{httpx.URL(stack.url).port}"}
    response = await signed_in.get(path, headers=headers)

    assert response.status_code == 403
    assert "TASKLOOM_ALLOWED_HOSTS" in response.json()["hint"]
