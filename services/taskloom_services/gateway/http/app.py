"""The HTTP application."""

import asyncio

from fastapi import FastAPI
from starlette.routing import Route

from taskloom_services.foundation import tracing
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.access import Access
from taskloom_services.gateway.audience import Audience
from taskloom_services.gateway.browser import sign_in
from taskloom_services.gateway.browser.page import serve_page
from taskloom_services.gateway.hosts import OwnHosts
from taskloom_services.gateway.http import documents, health, messages, metrics, resources, streams
from taskloom_services.gateway.http.problems import answer_errors_as_problems
from taskloom_services.gateway.http.shutdown import AnsweredAtShutdown
from taskloom_services.gateway.http.traces import Traced
from taskloom_services.gateway.mcp.http import Endpoint


def create_app(runtime: Runtime, access: Access) -> FastAPI:
    mcp = Endpoint()
    # FastAPI cannot see the models behind our routes, so `documents` describes them.
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=mcp.lifespan)
    app.state.runtime, app.state.access = runtime, access
    app.state.audience, app.state.stopping = Audience(runtime, access), asyncio.Event()
    app.state.hosts = OwnHosts(runtime.settings)
    answer_errors_as_problems(app)
    app.add_middleware(AnsweredAtShutdown)
    app.add_middleware(metrics.Measured)
    if tracing.is_on():
        app.add_middleware(Traced)
    app.include_router(messages.router)
    app.include_router(resources.router())
    app.include_router(streams.router)
    app.include_router(health.router)
    if runtime.monitoring.monitor_port is None:
        app.include_router(metrics.router)
    app.include_router(documents.router)
    app.include_router(sign_in.router)
    app.router.routes.append(Route("/mcp", mcp))
    serve_page(app)
    return app


def end_waits_and_streams(app: FastAPI) -> None:
    """They would hold a shutdown up, and then be cut off without an answer."""
    app.state.stopping.set()
    app.state.audience.dismiss()
