"""A session's transcript: a file of entries, bounded in size and free of secrets."""

import asyncio
import codecs
import time
from collections.abc import Callable
from pathlib import Path
from typing import Final, Literal

import msgspec

from taskloom import limits
from taskloom_services.dispatcher.host.facts import Entry, EntryKind, Excerpt
from taskloom_services.dispatcher.host.redaction import Redactor
from taskloom_services.foundation.processes.command import Tail
from taskloom_services.foundation.text import clean_output

TRANSCRIPT_BYTES: Final = 4 * limits.MIB
ENTRY_CHARACTERS: Final = 8_000
EXCERPT_BYTES: Final = 256 * limits.KIB
#: Streamed text is gathered for this long, so that an entry is more than a word.
GATHER_SECONDS: Final = 0.1

_GATHER_CHARACTERS: Final = 8 * ENTRY_CHARACTERS
_FULL: Final = f"The transcript has reached {TRANSCRIPT_BYTES // limits.MIB} MiB, and stops here."


class Transcript:
    def __init__(self, path: Path, redact: Redactor, changed: Callable[[], None]) -> None:
        self._file = path.open("ab", buffering=0)
        self._redact, self._changed = redact, changed
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._gathered: dict[EntryKind, str] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._full = False
        self.output = Tail()
        """The end of the program's output, also once the file is full."""

    def safe(self, text: str) -> str:
        return self._redact(clean_output(text.encode(errors="replace").decode()))

    def add(self, kind: EntryKind, text: str) -> None:
        self._flush("thought", "message")
        self._write_whole_lines()
        self._write(kind, self.safe(text))

    def say(self, kind: Literal["message", "thought"], piece: str) -> None:
        self._flush("thought" if kind == "message" else "message")
        self._gather(kind, piece)

    def hear(self, output: bytes) -> None:
        self._gather("output", self._decoder.decode(output))

    def forget_output(self) -> None:
        self.output = Tail()

    def flush(self) -> None:
        self._flush(*self._gathered)

    def _flush(self, *kinds: EntryKind) -> None:
        for kind in kinds:
            self._write(kind, self.safe(self._gathered.pop(kind, "")))

    def _gather(self, kind: EntryKind, piece: str) -> None:
        self._gathered[kind] = self._gathered.get(kind, "") + piece
        if len(self._gathered[kind]) > _GATHER_CHARACTERS:
            self._write_whole_lines()
        elif self._timer is None:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(GATHER_SECONDS, self._write_whole_lines)

    def _write_whole_lines(self) -> None:
        """An unfinished line waits, as it may end in the first half of a secret."""
        if self._timer:
            self._timer.cancel()
        self._timer = None
        for kind, text in self._gathered.items():
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            self._write(kind, self.safe(text[:end]))
            rest = text[end:]
            if len(rest) > _GATHER_CHARACTERS:
                rest = self.safe(rest)
                self._write(kind, rest[:-ENTRY_CHARACTERS])
                rest = rest[-ENTRY_CHARACTERS:]
            self._gathered[kind] = rest

    def _write(self, kind: EntryKind, text: str) -> None:
        if kind == "output":
            self.output.add(text.encode())
        for start in range(0, len(text), ENTRY_CHARACTERS):
            if self._full:
                return
            self._full = self._file.tell() >= TRANSCRIPT_BYTES
            piece = Entry(time.time(), kind, text[start : start + ENTRY_CHARACTERS])
            entry = Entry(piece.at, "notice", _FULL) if self._full else piece
            self._file.write(msgspec.json.encode(entry) + b"\n")
            self._changed()


def read_transcript(path: Path, offset: int) -> Excerpt:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            data = file.read(EXCERPT_BYTES)
    except FileNotFoundError:
        return Excerpt([], offset)
    whole_lines = data[: data.rfind(b"\n") + 1]
    entries = msgspec.json.Decoder(Entry).decode_lines(whole_lines)
    return Excerpt(entries, offset + len(whole_lines))
