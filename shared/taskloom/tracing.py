"""W3C trace context. It never imports OpenTelemetry: whoever has a span has done so already."""

import re
import sys
from typing import Final

HEADER: Final = "traceparent"
#: OpenTelemetry's name for it in the environment of a child process.
VARIABLE: Final = "TRACEPARENT"

_TRACEPARENT: Final = re.compile(r"00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


def current_traceparent() -> str | None:
    """That of the current span, if it is sampled."""
    # Another thread may be half way through that import.
    current_span = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    return traceparent_of(current_span()) if current_span else None


def traceparent_of(span: object) -> str | None:
    context = span.get_span_context()  # type: ignore[attr-defined]
    if not context.trace_flags.sampled:
        return None
    return f"00-{context.trace_id:032x}-{context.span_id:016x}-01"


def is_traceparent(text: str) -> bool:
    return _TRACEPARENT.fullmatch(text) is not None
