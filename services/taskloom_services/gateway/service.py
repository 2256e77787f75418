"""The gateway service: the HTTP application on uvicorn."""

import contextlib
import math

from taskloom_services.foundation import http_server
from taskloom_services.foundation.monitoring.metrics import METRICS
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway import census
from taskloom_services.gateway.access import Access
from taskloom_services.gateway.http.app import create_app, end_waits_and_streams
from taskloom_services.gateway.http.protocol import ProblemProtocol
from taskloom_services.gateway.tls import server_context


async def run(runtime: Runtime) -> None:
    settings = runtime.settings
    context = server_context(settings)
    async with contextlib.aclosing(Access(runtime)) as access:
        app = create_app(runtime, access)
        with METRICS.including(*census.sources(runtime)):
            await http_server.serve(
                app,
                http_server.listen("The gateway", settings.host, settings.port, "TASKLOOM_PORT"),
                on_stop=lambda: end_waits_and_streams(app),
                http=ProblemProtocol,
                ssl_context_factory=(lambda *_: context) if context else None,
                timeout_graceful_shutdown=math.ceil(runtime.closing.seconds),
            )
