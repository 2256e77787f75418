"""One launch as the server last showed it, and the commands about it."""

import asyncio
from collections.abc import Callable
from typing import Any

from msgspec import convert

from taskloom import Client, limits
from taskloom.launch import Launch
from taskloom.link import Json
from taskloom_services.foundation.text import clean_output


class Docket:
    def __init__(self, loom: Client, dispatcher: str, launch: Launch) -> None:
        self.loom = loom
        self.launch = launch
        self._dispatcher = dispatcher
        self.news = asyncio.Event()
        """Set, and replaced, at each update. Take it before looking at the launch."""

    def update(self, launch: Launch) -> None:
        # A listing can be older than the reply to our own last command.
        if launch.revision >= self.launch.revision:
            self.launch = launch
        news, self.news = self.news, asyncio.Event()
        news.set()

    async def until(self, condition: Callable[[Launch], object]) -> None:
        while not condition(self.launch):
            await self.news.wait()

    async def send(self, command: str, **fields: Any) -> Json:
        about = {"dispatcher": self._dispatcher, "task": self.launch.task, "launch": self.launch.id}
        result = await self.loom.command(command, **about, **fields)
        launch = convert(result["launch"], Launch)
        if launch.revision > self.launch.revision:
            self.update(launch)
        return result


def remark(text: str) -> str:
    """Any text, as a command takes it. Both its ends stay: a program's own words come last."""
    text = clean_output(text.encode(errors="replace").decode()).strip() or "No reason was given."
    if len(text) <= limits.REMARK_CHARACTERS:
        return text
    half = limits.REMARK_CHARACTERS // 2 - len(" … ")
    return f"{text[:half]} … {text[-half:]}"
