"""Keeping a reply within what a model's context can spare."""

import bisect
import json
from collections.abc import Callable
from typing import Any, Final

from taskloom.link import Json

#: For both copies of a reply together. What is left of 16 KB is for the protocol's envelope.
REPLY_BYTES: Final = 15_400
MOST_ITEMS: Final = 200

_SHORTEST_TEXT: Final = 200
_CHARACTERS_PER_ITEM: Final = 40
_CUTS_NAMED: Final = 8


def fits(reply: Json) -> bool:
    text = json.dumps(reply, ensure_ascii=False)
    return len(text.encode()) + len(json.dumps(text, ensure_ascii=False).encode()) <= REPLY_BYTES


def largest_fitting(build: Callable[[int], Json], most: int) -> int:
    """The highest count up to `most` whose reply fits, or 0."""
    if fits(build(most)):
        return most
    return bisect.bisect(range(1, most), False, key=lambda count: not fits(build(count)))


def fitted(reply: Json, rest: str) -> Json:
    """The reply with its lists and texts cut evenly, if need be. `rest` says how to get them."""
    if fits(reply):
        return reply

    def cut_to(items: int) -> Json:
        cutter = _Cutter(items)
        shown = {key: cutter.cut(value, key) for key, value in reply.items()}
        lost = "; ".join(list(cutter.losses.values())[:_CUTS_NAMED])
        omitted = f"Cut to fit: {lost}. {rest} {reply.get('omitted', '')}"
        return shown | {"omitted": omitted.strip()}

    return cut_to(largest_fitting(cut_to, MOST_ITEMS))


class _Cutter:
    def __init__(self, items: int) -> None:
        self._items = items
        self._characters = _SHORTEST_TEXT + _CHARACTERS_PER_ITEM * items
        self.losses: dict[str, str] = {}

    def cut(self, value: Any, path: str) -> Any:
        if isinstance(value, dict):
            return {key: self.cut(each, f"{path}.{key}") for key, each in value.items()}
        if isinstance(value, list):
            if len(value) > self._items:
                self.losses[path] = f"{path} shows {self._items} of {len(value)}"
            return [self.cut(each, path) for each in value[: self._items]]
        if isinstance(value, str) and len(value) > self._characters:
            self.losses[path] = f"{path} is shortened"
            # Both ends, because the latest news comes last.
            half = self._characters // 2
            return f"{value[:half]} […] {value[-half:]}"
        return value
