"""Strategies that damage a sample: its bytes, or the values in it."""

import json
import re

from hypothesis import strategies as st

#: What means something to one of the formats, or to Python's conversions.
FRAGMENTS = [
    *"\0\t\r\n \"'\\{}[]:,;#&*!|>@%-.=\ufeff\u2028\x85²٣İ😀",
    *("\\u0000", "\\ud800", "---\n", "<<: ", "&a ", "*a", "? ", "!!binary ", "[[", "]]", "## "),
    *("null", "true", "NaN", "inf", "1e999", "-1", "0", "9" * 30, "9" * 5000, "[" * 2000),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2030-02-30", "01/02/2030"),
    *("project", "completed", "cancelled", "in_review", "blocked", "title", "id", "tasks"),
]

_TOKEN = re.compile(rb"[\w.+-]+|.", re.S)
_fragments = st.sampled_from(FRAGMENTS)
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _fragments | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_fragments, inner, max_size=3),
    max_leaves=4,
)


@st.composite
def in_its_bytes(draw, sample):
    tokens = _TOKEN.findall(sample)
    pieces = st.sampled_from(tokens) | _fragments.map(str.encode) | st.binary(max_size=3)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(tokens)))
        tokens[at : at + draw(st.integers(0, 2))] = [draw(pieces)]
    return b"".join(tokens)


@st.composite
def in_its_values(draw, sample, *, one_a_line):
    """For JSON, which stays valid, so that the reader gets further."""
    documents = [json.loads(each) for each in (sample.splitlines() if one_a_line else [sample])]
    places = list(_places(documents))
    names = st.sampled_from([key for _, key in places if isinstance(key, str)])
    texts = st.sampled_from([at[key] for at, key in places if isinstance(at[key], str)])
    for owner, key in draw(st.lists(st.sampled_from(places), min_size=1, max_size=3)):
        chosen = draw(st.just(key) | names) if isinstance(owner, dict) else key
        owner[chosen] = draw(_values | texts)
    return "\n".join(map(json.dumps, documents)).encode()


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
