"""A receiver of OTLP over HTTP."""

import contextlib
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support import eventually
from tests.support.loopback import serving_on_loopback


class Span(NamedTuple):
    service: str
    name: str
    trace: str
    id: str
    parent: str
    text: str


class Collector:
    def __init__(self):
        self.spans = []
        self.variables = {}

    @classmethod
    @contextlib.contextmanager
    def listening(cls):
        collector = cls()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                assert self.path == "/v1/traces"
                collector.take(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(200)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        with serving_on_loopback(Handler) as url:
            collector.variables = {
                "OTEL_EXPORTER_OTLP_ENDPOINT": url,
                "OTEL_BSP_SCHEDULE_DELAY": "50",
                "no_proxy": "127.0.0.1",
            }
            yield collector

    def take(self, body):
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            about = {each.key: each.value.string_value for each in batch.resource.attributes}
            for span in (span for scope in batch.scope_spans for span in scope.spans):
                ids = (span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex())
                self.spans.append(Span(about["service.name"], span.name, *ids, str(span)))

    async def span(self, span_id):
        return await eventually(lambda: next((s for s in self.spans if s.id == span_id), None))

    async def ancestry(self, traceparent, root):
        """The spans from below the caller's own down to the given one."""
        _, trace, span_id, _ = traceparent.split("-")
        _, root_trace, root_id, _ = root.split("-")
        assert trace == root_trace
        chain = []
        while span_id != root_id:
            span = await self.span(span_id)
            chain.insert(0, (span.service, span.name))
            span_id = span.parent
        return chain
