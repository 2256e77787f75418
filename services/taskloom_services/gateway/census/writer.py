"""The metrics of the writer that `taskloom up` runs beside the gateway."""

import httpx2
from prometheus_client import Metric
from prometheus_client.parser import text_string_to_metric_families


async def metrics(url: str) -> list[Metric]:
    # It is plain HTTP on loopback, which needs neither a proxy nor the certificates of the world.
    async with httpx2.AsyncClient(trust_env=False, verify=False) as client:
        response = (await client.get(f"{url}/metrics")).raise_for_status()
    families = list(text_string_to_metric_families(response.text))
    for family in families:
        for sample in family.samples:
            sample.labels["process"] = "writer"
    return families
