"""Plans, as people save and type them."""

import io
import json
from pathlib import Path
from typing import Any

import pytest

from taskloom import Client, Refusal, limits
from taskloom_services.cli.plan_format import to_command
from taskloom_services.importers.documents import Document
from tests.support.shell import Shell

YAML = "id: p\ntitle: Café 🚀\ntasks:\n  - id: 1.10\n    title: A\n"
DATA = {"id": "p", "title": "Café 🚀", "tasks": [{"id": "1.10", "title": "A"}]}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))


def read(content: str | bytes, name: str = "plan.yaml") -> dict[str, Any]:
    encoded = content.encode() if isinstance(content, str) else content
    return to_command(Document.read(io.BytesIO(encoded), name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.yaml", YAML.encode("utf-8-sig")),
        ("notepad.yaml", YAML.replace("\n", "\r\n")),
        ("empty-values.yaml", f"{YAML}    description:\n    due: ''\n    reviewer: null\n"),
        ("fenced.yaml", f"```yaml\n{YAML}```\n"),
        ("<stdin>", f"```json\n{json.dumps(DATA)}\n```"),
        ("tabs.json", json.dumps(DATA, indent="\t")),
        ("number.json", json.dumps(DATA).replace('"1.10"', "1.10")),
        ("<stdin>", json.dumps(DATA, indent="\t").encode("utf-8-sig")),
    ],
)
def test_the_way_a_plan_was_saved_makes_no_difference(name: str, content: str | bytes) -> None:
    expected = {"task": "p", "title": "Café 🚀", "tasks": DATA["tasks"], "skip_existing": True}
    assert read(content, name) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.yaml", f"{YAML}    title: B\n", "p.yaml:6: `title` is given twice"),
        ("p.json", '{\n\t"tasks": [],\n\t"tasks": []}', "p.json:3: `tasks` is given twice"),
        ("p.json", '{"tasks": [\n1,\n]}', "This is not valid JSON"),
        ("p.yaml", "title: A\ntasks:\n\t- B\n", "p.yaml:3: This is not valid YAML"),
        ("p.yaml", YAML.encode("cp1252", "ignore"), "p.yaml:2: This is not UTF-8"),
        ("p.yaml", YAML.encode("utf-16"), "p.yaml:1: This is not UTF-8"),
        ("p.yaml", "title: é\ntasks: [\x1b]", "p.yaml:2: It holds a control character"),
        ("p.yaml", "", "no list called `tasks`"),
        ("p.yaml", "id: p\ntitle:\ntasks: []", "p.yaml:2: It has no `title`"),
        ("p.yaml", "type: epic\ntasks: []", "p.yaml:1: `type` is not a field"),
        pytest.param("p.yaml", BOMB, "aliases", id="alias bomb"),
        pytest.param("p.yaml", "&a [*a]", "nested too deeply", id="alias loop"),
        pytest.param("p.yaml", "- " * 100_000, "nest", id="deep YAML"),
        pytest.param("p.json", "[" * 100_000, "nested too deeply", id="deep JSON"),
        pytest.param("p.yaml", "#" * (limits.MESSAGE_BYTES + 1), "limit", id="oversized"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(
    name: str, content: str | bytes, message: str
) -> None:
    with pytest.raises(Refusal, match=message):
        read(content, name)


def test_a_no_break_space_after_a_name_is_named_as_the_cause() -> None:
    with pytest.raises(Refusal) as refused:
        read(YAML.replace("id: p", "id:\xa0p"))

    assert "no-break spaces" in refused.value.hint


def test_both_spellings_of_an_accent_give_one_id() -> None:
    composed, decomposed = (read(f"title: Caf{e}\ntasks: []") for e in ("\xe9", "e\u0301"))

    assert composed["task"] == decomposed["task"]


def test_titles_that_differ_give_different_ids() -> None:
    titles = ["C port", "C++ port", "移植", "翻訳"]

    ids = [read(f"title: {title}\ntasks: []")["task"] for title in titles]

    assert ids[0] == "c-port"
    assert len(set(ids)) == len(titles)


async def test_values_are_read_as_they_were_meant(shell: Shell, loom: Client) -> None:
    plan = """
        title: Typed by hand
        x-shared: &shared {priority: High, max_retries: 2}
        tasks:
          - {id: 1, title: 2030, <<: *shared, due: 2030-01-31}
          - {id: no, title: yes, review_required: yes, metadata: {n: 1, zip: 01234, q: "1"}}
          - {id: 1.10, title: Last, depends_on: "1, no"}
          - Only a title
    """
    await shell.ok("plan -", stdin=plan)

    first, second, third, fourth = (await loom.list(kind="other")).tasks
    assert (first.id, first.title, first.priority, first.max_retries) == ("1", "2030", "high", 2)
    assert str(first.due) == "2030-01-31 00:00:00+00:00"
    assert (second.id, second.title, second.review_required) == ("no", "yes", True)
    assert second.metadata == {"n": 1, "zip": "01234", "q": "1"}
    assert (third.id, third.depends_on) == ("1.10", ["1", "no"])
    assert (fourth.title, fourth.project) == ("Only a title", "typed-by-hand")


async def test_applying_a_plan_again_adds_only_what_is_new(shell: Shell) -> None:
    plan = "title: Twice\ntasks:\n- {id: a, title: A}\n- Without an id\n"

    assert "Added 2 tasks" in await shell.ok("plan -", stdin=plan)
    assert "No new tasks" in await shell.ok("plan -", stdin=plan)
    assert "Added 1 task " in await shell.ok("plan -", stdin=f"{plan}- New\n")


@pytest.mark.parametrize(
    ("last_line", "expected"),
    [
        ("priority: urgent", ["plan.yaml:8:", "priority"]),
        ("depend_on: [a]", ["plan.yaml:8:", "`depends_on`"]),
        ("depends_on: [nope]", ["plan.yaml:", "(b)", "nope"]),
        ("depends_on: [a]", ["plan.yaml", "a → b"]),
    ],
)
async def test_a_plan_that_the_server_refuses_changes_nothing(
    last_line: str, expected: list[str], shell: Shell, loom: Client, tmp_path: Path
) -> None:
    plan = "title: P\ntasks:\n- id: a\n  title: A\n  depends_on: b\n- id: b\n  title: B\n  "
    (tmp_path / "plan.yaml").write_text(plan + last_line)

    complaint = await shell.refused("plan plan.yaml")

    assert all(part in complaint for part in expected), complaint
    assert (await loom.list()).total == 0
