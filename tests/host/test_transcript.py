import pytest

from taskloom.tokens import Token
from taskloom_services.dispatcher.host.redaction import Redactor
from taskloom_services.dispatcher.host.transcript import (
    EXCERPT_BYTES,
    TRANSCRIPT_BYTES,
    Transcript,
    read_transcript,
)

TOKEN = Token.of("default", "lgIconCa6J2jqMtkwmlN27qhUg9cS1rKM9zGK604IMA")
ENVIRONMENT = {"API_KEY": "sk-0123456789", "GIT_AUTHOR_NAME": "Ada Lovelace", "USE_KEY": "1"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "transcript.jsonl"


@pytest.fixture
def transcript(path):
    return Transcript(path, Redactor(ENVIRONMENT, TOKEN.text), lambda: None)


def texts(path, offset=0):
    return [entry.text for entry in read_transcript(path, offset).entries]


@pytest.mark.parametrize("secret", [TOKEN.text, TOKEN.secret, "sk-0123456789", "ghs_" + "a" * 36])
async def test_a_secret_is_hidden_though_it_arrives_in_pieces(transcript, path, secret):
    for byte in f"é 1 Ada Lovelace \x1b[1m{secret}\x1b[0m\0".encode():
        transcript.hear(bytes([byte]))
        transcript.add("notice", "")
    transcript.flush()

    assert texts(path) == ["é 1 Ada Lovelace [secret]"]


async def test_a_full_transcript_says_so_and_the_end_of_the_output_is_still_known(transcript, path):
    for _ in range(2 * TRANSCRIPT_BYTES // 50_000):
        transcript.hear(b"x" * 50_000)
    transcript.hear(b" The end")
    transcript.flush()

    offset = 0
    while (excerpt := read_transcript(path, offset)).entries:
        last, offset = excerpt.entries[-1], excerpt.offset
    assert offset == path.stat().st_size < TRANSCRIPT_BYTES + EXCERPT_BYTES
    assert "stops here" in last.text
    assert transcript.output.text.endswith("x The end")


async def test_a_reader_continues_from_its_offset_and_waits_for_whole_entries(transcript, path):
    transcript.add("prompt", "One")
    offset = read_transcript(path, 0).offset
    transcript.add("notice", "Two")
    with path.open("ab") as file:
        file.write(b'{"at":')

    assert texts(path, offset) == ["Two"]
