"""Logging to standard error. Our lines and those of libraries take the same path."""

import logging
import re
import sys
from typing import Final

import structlog
from structlog.typing import EventDict, Processor

from taskloom.tracing import current_traceparent
from taskloom_services.foundation.monitoring.settings import LogFormat, LogLevel
from taskloom_services.foundation.secret_shapes import HIDDEN, SECRET_SHAPES

#: What only a server meets: sign-on tokens, nkey seeds, and passwords among a URL's parameters.
_SERVER_SHAPES: Final = (
    r"\bey[\w-]{10,}\.[\w-]{10,}\.[\w-]*",
    r"\bS[AU][A-Z2-7]{56}\b",
    r"(?<=password=)[^\s&'\"]+",
)
_SECRET: Final = re.compile("|".join((*SECRET_SHAPES, *_SERVER_SHAPES)))


def configure_logging(level: LogLevel, log_format: LogFormat | None = None) -> None:
    """The default format is text on a terminal, and JSON anywhere else."""
    is_terminal = sys.stderr.isatty()
    as_text = log_format == "text" if log_format else is_terminal
    render: Processor = structlog.processors.JSONRenderer()
    if as_text:
        render = structlog.dev.ConsoleRenderer(
            colors=is_terminal,
            exception_formatter=structlog.dev.plain_traceback,
            repr_native_str=True,
        )
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        # A plain traceback, because the richer ones print local variables: secrets too.
        structlog.processors.format_exc_info,
        _add_trace,
        _hide_secrets,
        render,
    ]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
    _adopt_libraries(processors)


def _adopt_libraries(processors: list[Processor]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *processors],
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)


def _add_trace(_logger: object, _method: str, line: EventDict) -> EventDict:
    if traceparent := line.pop("traceparent", None) or current_traceparent():
        _, line["trace_id"], line["span_id"], _ = traceparent.split("-")
    return line


def _hide_secrets(_logger: object, _method: str, line: EventDict) -> EventDict:
    return {name: _without_secrets(value) for name, value in line.items()}


def _without_secrets(value: object) -> object:
    hidden, found = _SECRET.subn(HIDDEN, str(value))
    return hidden if found else value
