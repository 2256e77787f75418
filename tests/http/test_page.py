"""How the gateway serves the dashboard's files."""

import re

import pytest

VISIT = {"Accept": "text/html"}


@pytest.mark.parametrize("path", ["/", "/projects/shop?task=T-1"])
async def test_a_visit_gets_the_page_under_a_strict_policy(api, path):
    response = await api.get(path, headers=VISIT)

    policy = response.headers["content-security-policy"]
    assert "<title>Taskloom" in response.text
    assert all(rule in policy for rule in ("default-src 'none'", "frame-ancestors 'none'"))
    assert not re.search(r"unsafe|\*|http", policy)


async def test_assets_are_compressed_and_kept_for_good(api):
    [script] = re.findall(r'src="(/assets/[^"]+)"', (await api.get("/")).text)
    headers = (await api.get(script)).headers

    assert headers["content-encoding"] == "gzip"
    assert "javascript" in headers["content-type"]
    assert "immutable" in headers["cache-control"]


@pytest.mark.parametrize("path", ["/v1/nothing", "/assets/gone.js", "/assets/..%2Findex.html"])
async def test_the_page_does_not_stand_in_for_a_missing_route_or_asset(api, path):
    assert (await api.get(path, headers=VISIT)).json()["code"] == "NOT_FOUND"
