"""Setting values in JSON with comments, by splicing the text.

Comments and trailing commas are blanked out, so the standard parser reads the rest at its offsets.
"""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from taskloom_services.cli.setup.text_file import TextFile

_STRING: Final = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT: Final = re.compile(rf"{_STRING}|//[^\r\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA: Final = re.compile(rf"{_STRING}|,(?=\s*[]}}])")
_PUNCTUATION: Final = re.compile(r"[\s,:]*")
_INDENT: Final = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER: Final = json.JSONDecoder()


class _Span(NamedTuple):
    start: int
    end: int


def parse(file: TextFile) -> Any:
    try:
        return json.loads(_plain(_with_object(file.text)))
    except json.JSONDecodeError as error:
        cause = f"This is not valid JSON: {error.msg.removesuffix(' at')} (column {error.colno})."
        raise file.problem(error.lineno, cause) from None
    except RecursionError:
        raise file.problem(None, "It is nested too deeply.") from None


def assign(text: str, keys: Sequence[str], value: Any) -> str:
    """Set the value at these keys. All but the last must lead to objects."""
    text = _with_object(text)
    plain = _plain(text)
    span = _Span(plain.index("{"), plain.rindex("}") + 1)
    for key in keys[:-1]:
        span = _members(plain, span)[key]
    if old := _members(plain, span).get(keys[-1]):
        return text[: old.start] + json.dumps(value, ensure_ascii=False) + text[old.end :]
    return _with_member(text, span, keys[-1], value)


def _with_member(text: str, parent: _Span, key: str, value: Any) -> str:
    code, closing = _blank(_COMMENT, text), parent.end - 1
    step = found[0] if (found := _INDENT.search(code)) else "  "
    line = text[text.rfind("\n", 0, parent.start) + 1 : parent.start]
    margin = line[: len(line) - len(line.lstrip(" \t"))]
    braced = json.dumps({key: value}, indent=step, ensure_ascii=False)
    member = textwrap.indent(braced.removeprefix("{\n").removesuffix("\n}"), margin)
    # The comma goes before a comment that ends the last line, and the new member after it.
    code_end, text_end = len(code[:closing].rstrip()), len(text[:closing].rstrip())
    comma = "" if code[code_end - 1] in "{," else ","
    gap = "" if "\n" in text[text_end:closing] else f"\n{margin}"
    return f"{text[:code_end]}{comma}{text[code_end:text_end]}\n{member}{gap}{text[text_end:]}"


def _members(plain: str, parent: _Span) -> dict[str, _Span]:
    members = {}
    end = parent.start + 1
    while (start := _next_token(plain, end)) < parent.end - 1:
        key, end = _DECODER.raw_decode(plain, start)
        start = _next_token(plain, end)
        _, end = _DECODER.raw_decode(plain, start)
        members[key] = _Span(start, end)
    return members


def _next_token(plain: str, offset: int) -> int:
    skipped = _PUNCTUATION.match(plain, offset)
    assert skipped is not None
    return skipped.end()


def _with_object(text: str) -> str:
    if _blank(_COMMENT, text).strip():
        return text
    return f"{text.rstrip()}\n{{}}\n".lstrip()


def _plain(text: str) -> str:
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
