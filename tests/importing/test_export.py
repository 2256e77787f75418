"""`taskloom export` against a server."""

import asyncio
import csv
import json
import re

import pytest

from taskloom.connection import resolve
from taskloom_services.cli.gateway import Gateway
from taskloom_services.importers.workspace import read_snapshot
from tests.importing.files import read, write

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "'=quoted"]


@pytest.fixture
async def history(loom):
    """A task in every state, with every kind of note and link."""
    metadata = {"depth": [1, 2.5, {"no": None}], "id": "1.10", "on": False}
    steps = [{"id": "1.1", "title": "One"}, {"id": "1.10", "title": "Ten", "depends_on": ["1.1"]}]
    await loom.create("Early", task="early", description="Why\n\n## Comments\n\nété")
    await loom.create_project("Plan", steps, task="1")
    for name in ("failed", "review", "working", "held", "dropped"):
        await loom.create(name, task=name, tags=["a, b", "c"], metadata=metadata, due="2030-01-31")
    for name in ("1.1", "1.10"):
        await loom.claim(name, start=True)
        await loom.complete(name, summary="Done", deliverables=["a.md"])
    for name in ("failed", "review", "working"):
        await loom.claim(name, start=True)
    await loom.fail("failed", "No disk")
    await loom.submit("review", summary="Look")
    await loom.block("held", "No access")
    await loom.cancel("dropped")
    await loom.depend("early", ["1.10", "failed"])
    await loom.depend("early", ["dropped"], until="settled")
    await loom.note("early", "A remark\n<!-- aside -->\nand more")
    await loom.wait("1")


@pytest.mark.usefixtures("history")
@pytest.mark.parametrize("target", ["out.jsonl", "out.csv", "out --format markdown"])
async def test_an_export_imports_into_an_empty_workspace_with_nothing_lost(
    shell, elsewhere, target
):
    await shell.ok(f"export {target}")

    result = await elsewhere.json(f"import {target.split()[0]}")

    first, second = [
        [json.loads(line) for line in (await each.ok("export")).splitlines()]
        for each in (shell, elsewhere)
    ]
    if target != "out.jsonl":
        first, second = [sorted(tasks, key=lambda task: task["id"]) for tasks in (first, second)]
    assert second == first
    assert (len(first), result["counts"]["rows"]["changed"]) == (9, 0)


async def test_no_cell_of_a_csv_is_a_formula_and_the_texts_come_back(shell, elsewhere, loom):
    for formula in FORMULAS:
        await loom.create(formula, description=f" {formula}", tags=[formula])

    await shell.ok("export out.csv")
    await elsewhere.ok("import out.csv")

    rows = csv.reader(read("out.csv").splitlines())
    assert [cell for row in rows for cell in row if re.match(r"\s*[=+@-]", cell)] == []
    assert await elsewhere.ok("export") == await shell.ok("export")


async def test_every_link_of_a_vault_leads_to_a_note_of_its_own(shell, loom):
    await loom.create("[[Not a link]]", task="a")
    await loom.create("Upper", task="A", depends_on=["a"])

    await shell.ok("export vault --format markdown")

    linked = re.findall(r"\[\[(.+?)]]", read("vault/DASHBOARD.md"))
    assert linked == ["a", "A (2)"]
    assert "'[[a]]'" in read("vault/Tasks/A (2).md")


async def test_a_vault_is_written_over_only_if_an_export_made_it(shell):
    write("mine/DASHBOARD.md", "# Mine")
    await shell.ok("export ours --format markdown")

    assert "Exported 0 tasks" in await shell.ok("export ours")
    assert "no export wrote" in await shell.refused("export mine")


async def test_an_export_shows_one_moment_though_work_goes_on_between_its_pages(team, loom):
    bulky = [{"id": f"m{n}", "title": "Bulky", "description": "." * 250_000} for n in range(18)]
    await loom.import_tasks([{"id": "a", "title": "A"}, *bulky, {"id": "z", "title": "Z"}])
    gateway = Gateway(resolve(team.env["TASKLOOM_URL"], team.token))

    class Busy:
        def query(self, name, /, **fields):
            if fields.get("after") and name == "task.export":
                gateway.command("task.cancel", task="a", reason="In time")
                gateway.command("task.create", task="b", title="B")
                gateway.command("task.depend", task="z", depends_on=["a", "b"])
            if name == "note.export":
                gateway.command("task.note", task="a", text="Too late")
            return gateway.query(name, **fields)

    tasks, notes = await asyncio.to_thread(read_snapshot, Busy())

    assert tasks["z"].depends_on == ["a", "b"]
    assert (tasks["a"].status, tasks["b"].status) == ("cancelled", "pending")
    assert [note.text for note in notes["a"]] == ["In time"]
