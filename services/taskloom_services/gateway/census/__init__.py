"""Metrics of the whole installation.

They are read from Postgres and NATS, since a service that is down could not report its own lag.
"""

from functools import partial

from taskloom_services.foundation.monitoring.metrics import Source
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.census import broker, database, writer


def sources(runtime: Runtime) -> list[Source]:
    readers = (database.writers, database.lags, database.sessions, broker.backlogs)
    found: list[Source] = [partial(read, runtime) for read in readers]
    if url := runtime.monitoring.monitor_writer_url:
        found.append(partial(writer.metrics, url))
    return found
