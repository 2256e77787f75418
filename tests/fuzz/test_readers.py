"""Whatever a message, a plan, an import or a taskloom.toml holds, it is read or clearly refused."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.fuzz import damage
from tests.fuzz.findings import FINDINGS
from tests.fuzz.readers import SAMPLES, read

JSON = (".json", ".jsonl")

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@pytest.fixture
def refusal_of(tmp_path):
    def write_and_read(name, content):
        (tmp_path / name).write_bytes(content)
        return read(tmp_path / name)

    return write_and_read


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_a_sample_is_read(refusal_of, name):
    assert refusal_of(name, SAMPLES[name]) is None


@pytest.mark.parametrize("finding", FINDINGS)
def test_what_once_broke_a_reader_is_read_or_refused_for_its_cause(refusal_of, finding):
    name, content, cause = FINDINGS[finding]

    refusal = refusal_of(name, content.encode())

    assert cause in refusal if cause else refusal is None


@pytest.mark.parametrize("name", sorted(SAMPLES))
@seeded
@given(data=st.data())
def test_damaged_bytes_are_read_or_clearly_refused(refusal_of, name, data):
    refusal_of(name, data.draw(damage.in_its_bytes(SAMPLES[name])))


@pytest.mark.parametrize("name", sorted(name for name in SAMPLES if name.endswith(JSON)))
@seeded
@given(data=st.data())
def test_odd_values_are_read_or_clearly_refused(refusal_of, name, data):
    odd = damage.in_its_values(SAMPLES[name], one_a_line=name.endswith(".jsonl"))
    refusal_of(name, data.draw(odd))
