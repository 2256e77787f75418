"""The API documents and the manual are valid, and true of the running server."""

import asyncio
import re
import sys
from pathlib import Path

import openapi_spec_validator
from asyncapi3 import AsyncAPI3
from jsonschema import Draft7Validator

from taskloom_services.gateway.http.routes import EVENT_STREAM, NOTE_STREAM, ROUTES

MANUAL = Path(__file__).parents[2] / "docs" / "http.md"
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]
# Left to choose a key, it would revoke its own.
REAL_IDS_AND_NO_WAITS = """
[parameters]
"path.task" = "step"
"path.project" = "plan"
"path.key" = "${SPARE_KEY}"

[[operations]]
include-name = "GET /v1/tasks/{task}/wait"
parameters = { "query.wait_seconds" = 0 }

[[operations]]
include-name = "POST /v1/tasks/claim-next"
parameters = { "body.wait_seconds" = 0 }
"""


async def run(*command, **options):
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
    process = await asyncio.create_subprocess_exec(*command, **pipes, **options)
    output, _ = await process.communicate()
    return process.returncode, output.decode()


def mismatches(document, schema, value):
    validator = Draft7Validator(schema | {"components": document["components"]})
    return [error.message for error in validator.iter_errors(value)]


async def test_the_openapi_document_is_valid(api):
    document = (await api.get("/openapi.json")).json()

    assert list(openapi_spec_validator.OpenAPIV31SpecValidator(document).iter_errors()) == []


async def test_the_asyncapi_document_is_valid_and_fits_real_messages(api):
    document = (await api.get("/asyncapi.json")).json()
    command = {"id": "1", "type": "task.create", "title": "Fix login"}
    real = {
        ("commands", "task_create"): command,
        ("replies", "reply"): (await api.post("/v1/commands", json=command)).json(),
        ("events", "task_created"): (await api.get("/v1/events/log")).json()["events"],
        ("board", "board"): (await api.get("/v1/board")).json(),
    }

    assert AsyncAPI3.model_validate(document).asyncapi == "3.0.0"
    for (channel, message), value in real.items():
        payload = document["channels"][channel]["messages"][message]["payload"]
        assert mismatches(document, payload, value) == []
        assert mismatches(document, payload, [{}]) != []


async def test_schemathesis_finds_no_server_error_and_no_mismatch(stack, team, tmp_path):
    await team.admin.create_project("Plan", [{"id": "step", "title": "Step"}], task="plan")
    await team.admin.note("step", "Begun")
    spare = await team.admin.create_key("spare")
    (tmp_path / "schemathesis.toml").write_text(REAL_IDS_AND_NO_WAITS)

    status, output = await run(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {team.token}", "--checks", ",".join(CHECKS)),
        *("--exclude-path", EVENT_STREAM.path, "--exclude-path", NOTE_STREAM.path),
        *("--phases", "fuzzing", "--max-examples", "10", "--seed", "1", "--no-shrink"),
        *("--suppress-health-check", "all"),
        cwd=tmp_path,
        env=team.env | {"SPARE_KEY": spare.key},
    )

    assert status == 0, output
    assert "401 Unauthorized" not in output


def test_the_manual_lists_every_route():
    manual = MANUAL.read_text()
    rows = [line for line in manual.splitlines() if line.startswith("|")]

    def is_listed(route):
        if route.path == f"/v1/tasks/{{task}}/{route.type.removeprefix('task.')}":
            return f"`{route.type.removeprefix('task.')}`" in manual or route.path in manual
        return any(f"`{route.method} {route.path}`" in row for row in rows)

    assert [(route.method, route.path) for route in ROUTES if not is_listed(route)] == []


async def test_the_manuals_examples_work(team):
    examples = "".join(re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL))

    status, output = await run("bash", "-euc", examples, env=team.env)

    assert status == 0, output
    assert "event: task.completed" in output
    assert "lin" in {actor.name for actor in await team.admin.list_actors()}
