"""Looking at a process as a probe, Prometheus and a log shipper do."""

import contextlib
import json

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support import eventually

PROCESSES = {"writer": ["writer"], "front": ["auth", "reader", "gateway"]}

_client = httpx.AsyncClient(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


async def get(port, path):
    """None while nothing listens."""
    with contextlib.suppress(httpx.TransportError):
        return await _client.get(f"http://127.0.0.1:{port}{path}")
    return None


async def until_states(port, status, **services):
    async def shown():
        response = await get(port, "/readyz")
        assert response is not None
        assert (response.status_code, response.json()["services"]) == (status, services)
        return True

    await eventually(shown)


async def samples(port):
    families = text_string_to_metric_families((await get(port, "/metrics")).text)
    return [sample for family in families for sample in family.samples]


async def value(port, name, **labels):
    found = [
        sample.value
        for sample in await samples(port)
        if sample.name == f"taskloom_{name}" and labels.items() <= sample.labels.items()
    ]
    assert len(found) == 1, (name, labels, found)
    return found[0]


async def until_value(port, name, condition, **labels):
    async def holds():
        now = await value(port, name, **labels)
        assert condition(now), (name, labels, now)
        return True

    await eventually(holds)


def logged(stack, name):
    return [json.loads(line) for line in stack.log(name).splitlines()]
