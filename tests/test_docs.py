"""The manual's tables and Python programs are checked against the code."""

import asyncio
import re
import sys
from pathlib import Path

import pytest

from taskloom import Refusal, Status
from taskloom.commands import TaskCommand, TaskFields
from taskloom.events import EVENT_TYPES
from taskloom.lifecycle import MOVES
from taskloom.messages import COMMANDS, QUERIES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def move_rows():
    for name, move in MOVES.items():
        sources = ", ".join(status for status in Status if status in move.sources)
        target = move.target or "the same"
        yield f"| `{name}` | {sources} | {target} | {move.who} | `{move.event}` |"


def event_rows():
    return [f"| `{name}` | {meaning} |" for name, meaning in EVENT_TYPES.items()]


def error_rows():
    for error in Refusal.__subclasses__():
        receipt = "" if error.leaves_receipt else " Leaves no receipt."
        yield f"| `{error.code}` | {error.http_status} | {error.__doc__}{receipt} |"


@pytest.mark.parametrize(
    ("name", "rows"),
    [("concepts.md", move_rows), ("messages.md", event_rows), ("messages.md", error_rows)],
)
def test_a_table_of_the_manual_matches_the_contract(name, rows):
    assert "\n".join(rows()) in page(name)


@pytest.mark.parametrize(("name", "model"), [*COMMANDS.models.items(), *QUERIES.models.items()])
def test_every_request_is_documented_with_its_fields(name, model):
    lines = [line for line in page("messages.md").splitlines() if f"`{name}`" in line]
    described_once = {*TaskCommand.model_fields}
    if issubclass(model, TaskFields):
        described_once |= {*TaskFields.model_fields}
    fields = {field.alias or key for key, field in model.model_fields.items()} - described_once

    assert any(all(f"`{field}`" in line for field in fields) for line in lines)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files_that_exist(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text())

    assert [target for target in targets if not (path.parent / target).exists()] == []


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", ROOT / "docs" / "python.md"], ids=["README", "python"]
)
async def test_whole_programs_finish_the_tasks_that_they_create(path, team):
    blocks = re.findall(r"```python\n(.*?)```", path.read_text(), re.DOTALL)
    for program in [block for block in blocks if "Client.connect()" in block]:
        process = await asyncio.create_subprocess_exec(sys.executable, "-c", program, env=team.env)
        assert await process.wait() == 0

    assert {task.status for task in (await team.admin.list()).tasks} == {Status.COMPLETED}
