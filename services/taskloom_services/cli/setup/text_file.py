"""Somebody else's text file, changed so that all else about it stays as it was."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self

from taskloom.errors import InvalidCommand
from taskloom_services.foundation.files import replace_file
from taskloom_services.importers.documents import Document

_BOM: Final = "\ufeff"


@dataclass(frozen=True)
class TextFile(Document):
    """`text` has no byte order mark, and plain line ends unless the file mixes two kinds."""

    bom: str = ""
    line_end: str = "\n"

    @classmethod
    def load(cls, path: Path) -> Self:
        missing = cls(str(path), "")
        try:
            content = path.read_bytes().decode()
        except FileNotFoundError:
            return missing
        except OSError as error:
            raise missing.problem(None, f"It cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise missing.problem(line, "This is not UTF-8 text.", "Save it as UTF-8.") from None
        line_end = "\r\n" if 0 < content.count("\r\n") == content.count("\n") else "\n"
        bom = _BOM if content.startswith(_BOM) else ""
        return cls(str(path), content.removeprefix(bom).replace(line_end, "\n"), bom, line_end)

    def problem_at(self, offset: int, cause: str) -> InvalidCommand:
        return self.problem(self.text.count("\n", 0, offset) + 1, cause)

    def require_writable(self) -> None:
        path = Path(self.name).resolve()
        folder = next(each for each in path.parents if each.exists())
        for needed in (folder, path):
            if needed.exists() and not os.access(needed, os.W_OK):
                raise self.problem(None, f"{needed} is read-only.", "Make it writable.")

    def save(self, text: str) -> None:
        path = Path(self.name).resolve()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()  # A new file takes its mode from the umask.
            mode = stat.S_IMODE(path.stat().st_mode)
            replace_file(path, self.bom + text.replace("\n", self.line_end), durable=True)
            path.chmod(mode)
        except OSError as error:
            cause = f"It cannot be written: {error.strerror}."
            raise self.problem(None, cause, "Put that right, and run this again.") from None
