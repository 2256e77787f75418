"""The file or folder that is being imported."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from taskloom import limits
from taskloom.errors import InvalidCommand, LimitExceeded
from taskloom_services.importers.documents import Document


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str | None = None

    def document(self, file: Path | None = None) -> Document:
        """The text of this file, or of one in this folder, with plain line ends."""
        file = file or self.path
        text = self.verbatim(file).text
        return Document(self.name_of(file), text.replace("\r\n", "\n").replace("\r", "\n"))

    def verbatim(self, file: Path) -> Document:
        try:
            content = self._own_content if file == self.path else self._content_of(file)
        except OSError as error:
            message = f"{self.name_of(file)}: It cannot be read: {error.strerror}."
            raise InvalidCommand(message, "Check the path and its permissions.") from None
        try:
            return Document.decode(content, self.name_of(file), self.encoding)
        except InvalidCommand as refusal:
            refusal.hint = "Save it as UTF-8, or name its encoding, as in `--encoding cp1252`."
            raise

    @cached_property
    def _own_content(self) -> bytes:
        """It is needed to recognise the format and again to read it, and a pipe gives it once."""
        return self._content_of(self.path)

    def _content_of(self, file: Path) -> bytes:
        content = bytearray()
        with file.open("rb") as opened:
            while piece := opened.read(limits.MIB):
                content += piece
                if len(content) > limits.IMPORT_BYTES:
                    limit = limits.IMPORT_BYTES // limits.MIB
                    message = f"{self.name_of(file)} is over the limit of {limit} MiB."
                    raise LimitExceeded(message, "Split it into several files.")
        return bytes(content)

    def name_of(self, file: Path) -> str:
        return file.name if file == self.path else file.relative_to(self.path).as_posix()

    def markdown_files(self) -> Iterator[Path]:
        """In a fixed order, and none from a hidden folder."""
        if self.path.is_file():
            yield self.path
        for folder, subfolders, names in os.walk(self.path):
            subfolders[:] = sorted(
                name for name in subfolders if not name.startswith(".") and name != "node_modules"
            )
            yield from (Path(folder, n) for n in sorted(names) if n.lower().endswith(".md"))
