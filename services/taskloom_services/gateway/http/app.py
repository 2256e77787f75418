"""The HTTP application."""

from fastapi import FastAPI

from taskloom.errors import Refusal
from taskloom_services.foundation.database import OUTAGES
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.access import Access
from taskloom_services.gateway.http import health, messages
from taskloom_services.gateway.http.problems import on_outage, on_refusal


def create_app(runtime: Runtime, access: Access) -> FastAPI:
    # The documentation pages would load scripts from other hosts.
    app = FastAPI(title="Taskloom", docs_url=None, redoc_url=None)
    app.state.runtime, app.state.access = runtime, access
    app.add_exception_handler(Refusal, on_refusal)
    for outage in OUTAGES:
        app.add_exception_handler(outage, on_outage)
    app.include_router(messages.router)
    app.include_router(health.router)
    return app
