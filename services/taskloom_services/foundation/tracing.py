"""Spans. Until the environment asks for them, each call returns at once and nothing is imported."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final, TypeAlias

import structlog

from taskloom.tracing import HEADER, VARIABLE, current_traceparent

if TYPE_CHECKING:
    from opentelemetry import trace

Span: TypeAlias = "trace.Span"

_PROTOCOL: Final = "http/protobuf"

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

_tracer: "trace.Tracer | None" = None


@contextlib.contextmanager
def exporting(service: str) -> Iterator[None]:
    """Export spans if the `OTEL_*` variables say so, and send the last of them at the end."""
    global _tracer
    if not _is_wanted():
        yield
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({SERVICE_NAME: service}).merge(OTELResourceDetector().detect())
    # Not the global provider: FastAPI would then export URLs, and sign-in links hold secrets.
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("taskloom")
    try:
        yield
    finally:
        _tracer = None
        provider.shutdown()


def is_on() -> bool:
    return _tracer is not None


def begin(name: str, parent: str | None, kind: str, **facts: str | int) -> "Span | None":
    """A span that the caller ends. Without a `traceparent` for a parent, it begins a trace."""
    if _tracer is None:
        return None
    from opentelemetry.context import Context
    from opentelemetry.trace import SpanKind
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    context = TraceContextTextMapPropagator().extract({HEADER: parent or ""}, Context())
    attributes = {f"taskloom.{key}": value for key, value in facts.items()}
    return _tracer.start_span(name, context, SpanKind[kind.upper()], attributes)


@contextlib.contextmanager
def within(begun: "Span | None") -> Iterator[None]:
    """Make it the current span, and end it afterwards."""
    if begun is None:
        yield
        return
    from opentelemetry.trace import use_span

    # An exception's text may hold a secret, so only its type is kept.
    with use_span(begun, end_on_exit=True, record_exception=False, set_status_on_exception=False):
        try:
            yield
        except Exception as error:
            fail(begun, type(error).__name__)
            raise


def span(
    name: str, parent: str | None, **facts: str | int
) -> contextlib.AbstractContextManager[None]:
    """A step of a trace, if there is one."""
    return within(begin(name, parent, "consumer", **facts) if parent else None)


def fail(failed: Span, cause: str) -> None:
    from opentelemetry.trace import StatusCode

    failed.set_attribute("error.type", cause)
    failed.set_status(StatusCode.ERROR)


def environment() -> dict[str, str]:
    """What makes a child process part of the current trace."""
    traceparent = current_traceparent()
    return {VARIABLE: traceparent} if traceparent else {}


def _is_wanted() -> bool:
    exporter = _setting("OTEL_TRACES_EXPORTER") or ("otlp" if _otlp_setting("ENDPOINT") else "none")
    if exporter == "none" or _setting("OTEL_SDK_DISABLED") == "true":
        return False
    protocol = _otlp_setting("PROTOCOL") or _PROTOCOL
    if (exporter, protocol) != ("otlp", _PROTOCOL):
        # Such variables are often set for a whole machine, so they must not stop a service.
        log.warning(f"traces are off: only otlp over {_PROTOCOL} is supported")
        return False
    return True


def _otlp_setting(name: str) -> str:
    return _setting(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or _setting(f"OTEL_EXPORTER_OTLP_{name}")


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip().lower()
