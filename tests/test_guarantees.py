"""The tests that docs/guarantees.md names exist."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "guarantees.md").read_text()
NAMED = re.compile(r"`([^`\s]+)::([^`\s]+)`")


@pytest.mark.parametrize(("path", "name"), NAMED.findall(PAGE))
def test_a_named_test_exists(path, name):
    definitions = ast.parse((ROOT / path).read_text()).body

    assert name.startswith("test_")
    assert name in [getattr(each, "name", None) for each in definitions]


def test_every_promise_names_a_test():
    sections = re.split(r"^## ", PAGE, flags=re.MULTILINE)[1:]

    untested = [each.partition("\n")[0] for each in sections if not NAMED.search(each)]

    assert untested == ["What is not promised"]
