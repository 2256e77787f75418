"""Past each limit comes a refusal, from real processes that have little memory to spare."""

import asyncio
import contextlib
import re
import resource
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from taskloom import LimitExceeded, limits
from taskloom.messages import QUERIES
from tests.matrix import limit_cases as cases
from tests.support import Stack
from tests.support.calling import caller, refusal
from tests.support.environment import TASKLOOM
from tests.support.waiting import PATIENCE_SECONDS
from tests.support.wire import Wire, outcome, request

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap")

MEMORY_CAP = 512 * limits.MIB
#: Of processor time, which a busy machine does not stretch as it does the clock's.
COMMAND_SECONDS = 10
PROCESSES = {"writer": ["writer"], "front": ["auth", "reader", "gateway"]}


@pytest.fixture(scope="module")
async def stack(servers, tmp_path_factory):
    async with Stack.open(servers, tmp_path_factory.mktemp("home")) as capped:
        await asyncio.gather(*(capped.start_process(name, *of) for name, of in PROCESSES.items()))
        for name in PROCESSES:
            resource.prlimit(capped.pid(name), resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield capped


@pytest.fixture(scope="module")
async def team(stack):
    async with stack.team() as shared:
        yield shared


@pytest.fixture(scope="module")
async def api(stack, team):
    async with caller(stack, team.token) as client:
        yield client


@pytest.fixture(autouse=True)
async def the_server_goes_on(stack, api):
    yield
    created = await api.post("/v1/tasks", json={"title": "Still there"})
    assert (await api.get(created.headers["Location"])).is_success
    for name in PROCESSES:
        assert "MemoryError" not in stack.log(name)
        assert "[error" not in stack.log(name)


@pytest.fixture
async def wire(team):
    async with Wire.connect(team.nats_url, team.token) as connected:
        yield connected


@pytest.fixture(scope="module")
async def dispatcher(stack, team):
    async with caller(stack, await team.token_for("runner", "dispatcher")) as client:
        yield client


@pytest.fixture
def refused(team, tmp_path):
    """What a capped `taskloom` says when it refuses."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (COMMAND_SECONDS, COMMAND_SECONDS))

    def run(*arguments, env=team.env):
        with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
            done = subprocess.run(
                [TASKLOOM, *arguments],
                cwd=tmp_path,
                env=env,
                stdin=endless.stdout,
                capture_output=True,
                text=True,
                preexec_fn=cap,
            )
        assert (done.returncode, done.stdout) == (1, ""), done.stderr[-1000:]
        assert "Traceback" not in done.stderr, done.stderr[-1000:]
        return done.stderr

    return run


@pytest.mark.parametrize("field", cases.FIELDS, ids=lambda field: field.limit)
async def test_a_field_may_reach_its_limit_and_not_pass_it(api, dispatcher, field):
    async def outcome_at(size):
        message = field.request(size)
        route = "/v1/queries" if message["type"] in QUERIES.models else "/v1/commands"
        sender = dispatcher if "dispatcher" in message else api
        return outcome((await sender.post(route, json=message)).json())

    limit = getattr(limits, field.limit)

    assert await outcome_at(limit) in ("ok", "TASK_NOT_FOUND", "PROJECT_NOT_FOUND")
    assert await outcome_at(limit + 1) == field.code


@pytest.mark.parametrize("flood", cases.FLOODS)
async def test_a_message_that_is_costly_to_read_is_refused(wire, api, flood):
    code, make = cases.FLOODS[flood]
    message = make()
    assert len(message) <= limits.MESSAGE_BYTES

    over_http = (await api.post("/v1/commands", content=message)).json()

    assert over_http.get("error", over_http)["code"] == code
    assert outcome(await wire.send(message)) == code


@pytest.mark.parametrize("kind", ["commands", "queries"])
async def test_too_large_a_message_on_nats_is_refused(wire, kind):
    too_many = [request("task.get", task="a")] * (limits.MESSAGE_REQUESTS + 1)

    assert outcome(await wire.send(too_many, kind)) == cases.TOO_MUCH
    assert outcome(await wire.send(b" " * (limits.MESSAGE_BYTES + 1), kind)) == cases.TOO_MUCH


async def test_projects_nest_only_so_deep(team):
    parent = None
    for _ in range(limits.PROJECT_DEPTH):
        parent = (await team.admin.create_project("Level", parent=parent)).project.id

    with pytest.raises(LimitExceeded):
        await team.admin.create_project("Too deep", parent=parent)


async def test_only_so_many_claims_wait(stack):
    def claim():
        return request("task.claim_next", lease_seconds=60, wait_seconds=limits.WAIT_SECONDS)

    async with stack.team() as own, Wire.connect(own.nats_url, own.token) as wire:
        for _ in range(limits.WAITING_CLAIMS // limits.MESSAGE_REQUESTS):
            await wire.post([claim() for _ in range(limits.MESSAGE_REQUESTS)])
        reply = await wire.send(last := claim())

    assert (reply["id"], outcome(reply)) == (last["id"], cases.TOO_MUCH)


async def test_only_so_many_bytes_wait_with_claims(stack):
    def padded_claim():
        claim = request("task.claim_next", lease_seconds=60, wait_seconds=limits.WAIT_SECONDS)
        return [claim, request("task.create", title="x" * 4 * limits.MIB)]

    async with stack.team() as own, Wire.connect(own.nats_url, own.token) as wire:
        for _ in range(limits.WAITING_CLAIM_BYTES // (4 * limits.MIB) - 1):
            await wire.post(padded_claim())
        claim, _create = await wire.send(last := padded_claim())

    assert (claim["id"], outcome(claim)) == (last[0]["id"], cases.TOO_MUCH)


async def answer_to_endless(stack, opening, piece):
    """Send until the gateway answers, which must be before it could have filled its memory."""
    address = urlsplit(stack.url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    answer = asyncio.create_task(reader.read(limits.KIB))
    with contextlib.closing(writer):
        writer.write(opening.encode())
        with contextlib.suppress(ConnectionError):
            for _ in range(4 * limits.MESSAGE_BYTES // len(piece)):
                if not answer.done():
                    writer.write(piece)
                    await asyncio.wait([answer], timeout=0)
                    await writer.drain()
        try:
            return await asyncio.wait_for(answer, PATIENCE_SECONDS)
        except ConnectionError:
            return None


def chunked(path, token):
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        "Content-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n"
    )


@pytest.mark.parametrize("path", ["/v1/commands", "/v1/queries", "/v1/tasks", "/mcp", "/auth/link"])
async def test_an_endless_body_is_refused(stack, team, path):
    chunk = b"10000\r\n" + b" " * 0x10000 + b"\r\n"

    answer = await answer_to_endless(stack, chunked(path, team.token), chunk)

    assert answer.startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("part", ["address", "header", "headers", "trailers"])
async def test_an_endless_head_is_cut_off(stack, team, part):
    opening, piece = {
        "address": ("GET /", b"x"),
        "header": ("GET / HTTP/1.1\r\nA: ", b"x"),
        "headers": ("GET / HTTP/1.1\r\n", b"A: b\r\n"),
        "trailers": (chunked("/v1/commands", team.token) + "0\r\n", b"A: b\r\n"),
    }[part]

    answer = await answer_to_endless(stack, opening, piece * (limits.HTTP_HEAD_BYTES // 8))

    # Closing a connection that has unread bytes resets it, which may overtake the answer.
    assert not answer or answer.startswith(b"HTTP/1.1 400")


async def test_a_body_is_refused_by_its_length_alone(api):
    too_long = b" " * (limits.MESSAGE_BYTES + 1)

    assert refusal(await api.post("/v1/tasks", content=too_long)) == (413, cases.TOO_MUCH)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("plan -", f"{limits.MESSAGE_BYTES // limits.MIB} MiB"),
        ("add Title --description -", f"{limits.TEXT_BYTES // limits.KIB} KiB"),
        ("import /dev/stdin", f"{limits.IMPORT_BYTES // limits.MIB} MiB"),
    ],
)
def test_endless_input_is_refused(refused, line, limit):
    assert f"limit of {limit}" in refused(*line.split())


@pytest.mark.parametrize("command", ["plan", "import"])
def test_a_huge_file_is_refused(refused, tmp_path, command):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(100 * MEMORY_CAP)

    assert "huge.json is over the limit" in refused(command, "huge.json")


@pytest.mark.parametrize("name", cases.PLANS)
def test_a_plan_that_is_costly_to_read_is_refused(refused, tmp_path, name):
    cause, make = cases.PLANS[name]
    (tmp_path / name).write_bytes(make())

    assert cause in refused("plan", name)


def test_an_alias_bomb_in_a_note_is_refused(refused, tmp_path):
    cause, make = cases.PLANS["aliases.yaml"]
    (tmp_path / "note.md").write_bytes(b"---\n%b---\n" % make())

    assert cause in refused("import", "note.md")


@pytest.mark.parametrize("name", cases.CONFIGS)
def test_a_taskloom_toml_that_is_costly_to_read_is_refused(refused, stack, tmp_path, name):
    cause, make = cases.CONFIGS[name]
    (tmp_path / "taskloom.toml").write_bytes(make())

    assert cause in refused("list", env=stack.env)


def test_every_limit_has_a_case():
    here = Path(__file__)
    sources = here.read_text() + Path(cases.__file__).read_text()
    tried = {field.limit for field in cases.FIELDS} | set(re.findall(r"limits\.(\w+)", sources))
    for name, file in cases.ELSEWHERE.items():
        assert name in (here.parents[1] / file).read_text()

    stated = {name for name in vars(limits) if name.isupper()}

    assert stated - tried - cases.ELSEWHERE.keys() - cases.NOT_ON_INPUT == set()
