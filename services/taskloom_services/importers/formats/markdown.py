"""Markdown notes: YAML front matter, then sections under headings."""

import re
from dataclasses import dataclass, field
from typing import Final, Self

from taskloom_services.importers.documents import Document
from taskloom_services.importers.rows import Json
from taskloom_services.importers.vocabulary import plain

_FRONT_MATTER: Final = re.compile(r"(\s*---[ \t]*\n.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
#: People write `assignee: @ada`, and Backlog.md lets them, though YAML does not.
_PEOPLE: Final = re.compile(r"^(?:assignees?|reporter): *(?:[@\[].*)?(?:\n\s*- .*)*", re.M | re.I)
_BARE_HANDLE: Final = re.compile(r"(?<=[:\[,-])(\s*)(@[^,\]\n'\"]*)(?=[,\]]|$)", re.M)
_BLOCK_MARK: Final = re.compile(r"<!-- [A-Z_:]+:(BEGIN|END) -->")
_COMMENT_LINE: Final = re.compile(r"^<!--.*-->[ \t]*(?:\n|$)", re.M)


@dataclass
class Note:
    properties: Json
    sections: list[tuple[str, str]] = field(default_factory=list)
    """Each `##` heading with its text. What comes before the first has the heading ""."""

    @classmethod
    def parse(cls, document: Document) -> Self:
        found = _FRONT_MATTER.match(document.text)
        if found is None:
            return cls({}, _sections(document.text))
        quoted = _PEOPLE.sub(lambda line: _BARE_HANDLE.sub(r'\1"\2"', line[0]), found[1])
        properties = Document(document.name, quoted).parse()
        body = document.text[found.end() :]
        return cls(properties if isinstance(properties, dict) else {}, _sections(body))

    def take(self, *headings: str) -> str:
        """Remove the sections with these headings, and return their text."""
        wanted = set(map(plain, headings))
        taken = [text for heading, text in self.sections if plain(heading) in wanted]
        self.sections = [each for each in self.sections if plain(each[0]) not in wanted]
        return "\n\n".join(filter(None, taken))

    def rest(self) -> str:
        parts = (
            f"## {heading}\n\n{text}" if plain(heading) not in ("", "description") else text
            for heading, text in self.sections
            if text
        )
        return "\n\n".join(parts)


def _sections(body: str) -> list[tuple[str, str]]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    in_code = in_block = False
    for line in body.split("\n"):
        if mark := _BLOCK_MARK.match(line):
            in_code, in_block = False, mark[1] == "BEGIN"
        in_code ^= line.startswith(("```", "~~~"))
        if line.startswith("## ") and not (in_code or in_block):
            sections.append((line[3:].strip(), []))
        elif in_code or (in_block and not mark) or not _COMMENT_LINE.match(line):
            sections[-1][1].append(line)
    return [(heading, "\n".join(lines).strip()) for heading, lines in sections]
