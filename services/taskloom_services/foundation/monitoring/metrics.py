"""This process's Prometheus metrics. They need no token, so no label may name a tenant's data."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Final

import structlog
from prometheus_client import REGISTRY, Metric, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily

from taskloom_services.foundation.monitoring.health import CHECK_SECONDS, HEALTH, READY

MEDIA_TYPE: Final = "text/plain; version=0.0.4; charset=utf-8"
LATENCY_BUCKETS: Final = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
#: However often anybody scrapes, Postgres and NATS are asked once in this time.
FRESH_SECONDS: Final = 1
SOURCE_SECONDS: Final = CHECK_SECONDS + 1

#: Metrics that have to be fetched.
Source = Callable[[], Awaitable[Iterable[Metric]]]

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    def __init__(self) -> None:
        self._sources: list[Source] = [_readiness]
        self._fetched: list[Metric] = []
        self._fetched_at = -math.inf
        self._fetching = asyncio.Lock()

    @contextlib.contextmanager
    def including(self, *sources: Source) -> Iterator[None]:
        self._sources += sources
        try:
            yield
        finally:
            self._sources = [each for each in self._sources if each not in sources]

    async def scrape(self) -> bytes:
        async with self._fetching:
            if time.monotonic() - self._fetched_at > FRESH_SECONDS:
                results = await asyncio.gather(*map(_fetch, self._sources))
                self._fetched = [family for result in results for family in result]
                self._fetched_at = time.monotonic()
        return generate_latest(self)

    def collect(self) -> Iterable[Metric]:
        """One family for each name, since the format allows no second."""
        merged: dict[str, Metric] = {}
        for each in (*REGISTRY.collect(), *self._fetched):
            family = merged.setdefault(each.name, Metric(each.name, each.documentation, each.type))
            family.samples += each.samples
        return merged.values()


def gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"taskloom_{name}", meaning, value)


def gauges(name: str, meaning: str, label: str, values: Iterable[tuple[object, float]]) -> Metric:
    family = GaugeMetricFamily(f"taskloom_{name}", meaning, labels=[label])
    for labelled, value in values:
        family.add_metric([str(labelled)], value)
    return family


async def _fetch(source: Source) -> Iterable[Metric]:
    """What cannot be measured is left out. An old value or a zero would pass for good news."""
    try:
        async with asyncio.timeout(SOURCE_SECONDS):
            return await source()
    except Exception as error:
        log.warning("some metrics could not be read", cause=repr(error))
        return ()


async def _readiness() -> Iterable[Metric]:
    ready = ((name, state == READY) for name, state in (await HEALTH.states()).items())
    return [gauges("service_ready", "Whether the service can do its work.", "service", ready)]


METRICS: Final = Metrics()
