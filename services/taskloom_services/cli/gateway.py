"""The gateway that the command line talks to."""

from collections.abc import Iterator
from typing import Any

from taskloom import limits
from taskloom.connection import Connection, resolve
from taskloom_services.foundation.gateway_client import GatewayClient, Json


class Gateway(GatewayClient):
    def __init__(self, connection: Connection | None = None) -> None:
        super().__init__(connection or resolve())

    def all_tasks(self, **filters: Any) -> Iterator[Json]:
        filters["limit"] = limits.PAGE_ITEMS
        while True:
            page = self.query("task.list", **filters)
            yield from page["tasks"]
            if page["cursor"] is None:
                return
            filters["cursor"] = page["cursor"]
