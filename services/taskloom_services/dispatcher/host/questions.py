"""Permission requests that wait for a manager."""

import asyncio
import os
import time

from taskloom_services.dispatcher.host.bulletin import Bulletin
from taskloom_services.dispatcher.host.facts import PermissionRequest


class Questions:
    def __init__(self, bulletin: Bulletin) -> None:
        self._bulletin = bulletin
        self._waiting: dict[PermissionRequest, asyncio.Future[bool | None]] = {}

    async def ask(self, text: str) -> bool | None:
        """Whether it is allowed, or None if it was withdrawn."""
        request = PermissionRequest(f"p{os.urandom(4).hex()}", text, time.time())
        answer: asyncio.Future[bool | None] = asyncio.get_running_loop().create_future()
        self._waiting[request] = answer
        self._publish()
        try:
            return await answer
        finally:
            self._settle(request, None)

    def answer(self, request_id: str, allow: bool) -> bool:
        request = next((each for each in self._waiting if each.id == request_id), None)
        if request:
            self._settle(request, allow)
        return request is not None

    def withdraw_all(self) -> None:
        for request in list(self._waiting):
            self._settle(request, None)

    def _settle(self, request: PermissionRequest, allow: bool | None) -> None:
        if answer := self._waiting.pop(request, None):
            if not answer.done():
                answer.set_result(allow)
            self._publish()

    def _publish(self) -> None:
        self._bulletin.update(permissions=tuple(self._waiting))
