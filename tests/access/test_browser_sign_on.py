"""Signing a browser in through the real provider."""

import json
import re
import time

import httpx
import pytest

from tests.support import eventually


@pytest.fixture
async def browser(stack):
    async with httpx.AsyncClient(base_url=stack.url, trust_env=False, timeout=30) as client:
        yield client


async def way_back(browser, team, **claims):
    """Fill in the provider's forms, and stop at the address to which it sends the browser back."""
    who = {"tenant": team.workspace, "sub": "u-1", "name": "ada", "role": "manager"} | claims
    response = await browser.get("/auth/sso", params={"next": "/?view=list"})
    assert "code_challenge_method=S256" in response.headers["location"]
    while True:
        if response.next_request is None:
            [prompt] = re.findall(r'name="prompt" value="(\w+)"', response.text)
            form = {"prompt": prompt, "login": json.dumps(who), "password": "any"}
            response = await browser.post(response.url, data=form)
        elif response.next_request.url.path == "/auth/sso/callback":
            return response.next_request.url
        else:
            response = await browser.send(response.next_request)


async def standing(browser):
    return (await browser.get("/auth/session")).json()


async def test_the_code_flow_signs_a_browser_in_and_lands_where_it_began(browser, team):
    assert await standing(browser) == {"signed_in": False, "sso": True}

    response = await browser.get(await way_back(browser, team))

    caller = (await browser.get("/v1/workspace")).json()["caller"]
    assert response.headers["location"] == "/?view=list"
    assert (caller["actor"], caller["role"]) == ("ada", "manager")


async def test_a_sign_on_that_another_browser_began_is_refused(browser, http, team):
    response = await http.get(await way_back(browser, team))

    assert response.headers["location"] == "/?sign_in_error=sso"
    assert "set-cookie" not in response.headers


async def test_somebody_with_no_role_is_not_signed_in(browser, team):
    response = await browser.get(await way_back(browser, team, role="guest"))

    assert response.headers["location"] == "/?sign_in_error=sso"
    assert not (await standing(browser))["signed_in"]


async def test_a_session_from_a_pasted_access_token_ends_with_it(browser, http, sign_on, stack):
    token = await sign_on(exp=int(time.time()) + 3)
    await browser.post("/auth/session", headers={"Authorization": f"Bearer {token}"})
    kept = {"Cookie": "=".join(*browser.cookies.items())}

    async def is_refused():
        return (await http.get(f"{stack.url}/v1/workspace", headers=kept)).status_code == 401

    assert not await is_refused()
    await eventually(is_refused)
