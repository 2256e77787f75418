"""The routes under `/auth`, which turn a token, a link or a sign-on into a session cookie."""

import contextlib
import re
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Final
from urllib.parse import parse_qsl, urlencode

import structlog
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from taskloom.errors import Refusal, Unauthenticated
from taskloom_services.gateway.browser import cookies
from taskloom_services.gateway.browser.passes import LINK_LIFE, Caller, Pass, Purpose
from taskloom_services.gateway.hosts import require_own_host
from taskloom_services.gateway.http.exchange import (
    access_of,
    json_object,
    json_response,
    runtime_of,
    session_of,
)
from taskloom_services.gateway.sso.code_flow import Attempt

_NO_STORE: Final = {"Cache-Control": "no-store"}
#: A second slash or a backslash would make a browser leave for another host.
_OWN_PATH: Final = re.compile(r"/(?![/\\])[!-~]{0,1000}")

router = APIRouter(prefix="/auth", dependencies=[Depends(require_own_host)])
log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


@router.get("/session")
async def standing(request: Request) -> Response:
    access, signed_in = access_of(request), False
    with contextlib.suppress(Unauthenticated):
        signed_in = bool(await access.caller(await session_of(request)))
    offers = {"signed_in": signed_in, "sso": access.sign_on.has_code_flow}
    return json_response(offers, headers=_NO_STORE)


@router.post("/session")
async def sign_in(request: Request) -> Response:
    response = Response(status_code=HTTPStatus.NO_CONTENT)
    return await _begin_session(request, response, await _bearer(request))


@router.delete("/session")
async def sign_out(request: Request) -> Response:
    if session := await session_of(request):
        await session.end(runtime_of(request).pool)
    response = Response(status_code=HTTPStatus.NO_CONTENT)
    cookies.SESSION.clear(request, response)
    return response


@router.post("/link")
async def make_link(request: Request) -> Response:
    caller, link = await _bearer(request), Pass(Purpose.LINK)
    landing = _landing((await json_object(request)).get("next"))
    expires_at = await link.issue(runtime_of(request).pool, caller, LINK_LIFE)
    query = urlencode({"code": link.secret} | ({} if landing == "/" else {"next": landing}))
    url = f"{cookies.own_origin(request)}/auth/link?{query}"
    return json_response({"url": url, "expires_at": expires_at}, headers=_NO_STORE)


@router.get("/link")
async def follow_link(request: Request, code: str = "") -> Response:
    try:
        caller = await Pass(Purpose.LINK, code).use_up(runtime_of(request).pool)
    except Unauthenticated:
        return _redirect("/?sign_in_error=link")
    landing = _landing(request.query_params.get("next"))
    return await _begin_session(request, _redirect(landing), caller)


@router.get("/sso")
async def begin_sign_on(request: Request) -> Response:
    attempt = Attempt.begin(_landing(request.query_params.get("next")))
    try:
        address = await access_of(request).sign_on.code_flow.address(attempt, _callback(request))
    except Refusal as refusal:
        return _sign_on_failed(refusal)
    response = _redirect(address)
    remembered = urlencode(attempt._asdict())
    cookies.SIGN_ON.write(request, response, remembered, datetime.now(UTC) + LINK_LIFE)
    return response


@router.get("/sso/callback")
async def finish_sign_on(request: Request) -> Response:
    access = access_of(request)
    remembered = dict(parse_qsl(cookies.SIGN_ON.read(request) or ""))
    attempt = Attempt(*(remembered.get(name, "") for name in Attempt._fields))
    try:
        token = await access.sign_on.code_flow.redeem(
            attempt, _callback(request), request.query_params
        )
        caller = await access.caller(f"Bearer {token}")
    except Refusal as refusal:
        return _sign_on_failed(refusal)
    response = _redirect(_landing(attempt.landing))
    cookies.SIGN_ON.clear(request, response)
    return await _begin_session(request, response, caller)


async def _bearer(request: Request) -> Caller:
    """Never the cookie, or a session could renew itself for ever."""
    return await access_of(request).caller(request.headers.get("authorization"))


async def _begin_session(request: Request, response: Response, caller: Caller) -> Response:
    runtime, session = runtime_of(request), Pass(Purpose.SESSION)
    if replaced := cookies.SESSION.read(request):
        await Pass(Purpose.SESSION, replaced).end(runtime.pool)
    life = timedelta(hours=runtime.settings.browser_session_hours)
    expires_at = await session.issue(runtime.pool, caller, life)
    cookies.SESSION.write(request, response, session.secret, expires_at.astimezone(UTC))
    return response


def _landing(asked: object) -> str:
    return asked if isinstance(asked, str) and _OWN_PATH.fullmatch(asked) else "/"


def _callback(request: Request) -> str:
    return f"{cookies.own_origin(request)}/auth/sso/callback"


def _sign_on_failed(refusal: Refusal) -> Response:
    log.warning("a sign-on failed", cause=refusal.message)
    return _redirect("/?sign_in_error=sso")


def _redirect(address: str) -> Response:
    return RedirectResponse(address, HTTPStatus.SEE_OTHER, _NO_STORE)
