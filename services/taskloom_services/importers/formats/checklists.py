"""Checklist lines of Obsidian's Tasks plugin, in its emoji and its Dataview notation."""

import re
from collections.abc import Iterator
from typing import Final

from taskloom_services.importers.documents import Document
from taskloom_services.importers.records import row_from
from taskloom_services.importers.rows import Json, Row

_ITEM: Final = re.compile(r"[\s>]*(?:[-*+]|\d+[.)]) \[(.)] (.+)")
_STATUSES: Final = {" ": "open", "x": "done", "X": "done", "/": "doing", "-": "cancelled"}
_PRIORITIES: Final = {"🔺": "highest", "⏫": "high", "🔼": "medium", "🔽": "low", "⏬": "lowest"}
_SIGNS: Final = {
    "📅": "due",
    "⏳": "scheduled",
    "🛫": "start",
    "\N{HEAVY PLUS SIGN}": "created",
    "✅": "completed_at",
    "❌": "cancelled",
    "🆔": "id",
    "⛔": "depends_on",
}
_SIGNED: Final = re.compile(rf"([{''.join(_SIGNS)}])\ufe0f? *([\w-]+(?:, ?[\w-]+)*)")
_PRIORITY: Final = re.compile(rf"([{''.join(_PRIORITIES)}])\ufe0f?")
_DATAVIEW: Final = re.compile(r"[\[(](\w+):: *([^\])]*)[\])]")
_TAG: Final = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")


def read(document: Document) -> Iterator[Row]:
    """A line with none of the plugin's marks is an ordinary checkbox, and is passed over."""
    in_code = False
    for number, line in enumerate(document.text.replace("\xa0", " ").split("\n"), 1):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if not in_code and (item := _ITEM.fullmatch(line)):
            marks, tags = _marks(item[2]), _TAG.findall(item[2])
            if marks or "task" in tags:
                status = _STATUSES.get(item[1], f"[{item[1]}]")
                record = {"title": _title(item[2]), "status": status, "tags": tags, **marks}
                yield row_from(document.place(number), record | {"note_file": document.name})


def _marks(text: str) -> Json:
    marks = {_SIGNS[sign]: value for sign, value in _SIGNED.findall(text)}
    if priority := _PRIORITY.search(text):
        marks["priority"] = _PRIORITIES[priority[1]]
    for name, value in _DATAVIEW.findall(text):
        marks["completed_at" if name == "completion" else name] = value
    return marks


def _title(text: str) -> str:
    for pattern in (_SIGNED, _PRIORITY, _DATAVIEW, _TAG):
        text = pattern.sub("", text)
    return " ".join(text.split())
