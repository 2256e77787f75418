"""Each tool's files, read as that tool means them."""

import json

import pytest

from taskloom import InvalidCommand
from taskloom_services.cli import importing
from taskloom_services.importers import formats
from tests.importing.files import Planned, beads, issue, note, write


def taskmaster(content, path="tasks.json"):
    return write(path, json.dumps(content, indent=2))


def task(number, *dependencies, **fields):
    return {"id": number, "title": f"Task {number}", "dependencies": dependencies} | fields


def test_the_command_offers_every_format():
    assert set(importing.FORMATS) == set(formats.FORMATS)


def test_a_beads_issue_keeps_its_content_history_and_unknown_fields():
    given = issue(
        "bd-1",
        status="closed",
        priority=0,
        issue_type="bug",
        labels=["ui"],
        design="A sketch",
        acceptance_criteria="- It works\n- It is fast",
        close_reason="Fixed",
        assignee=None,
        external_ref="gh-9",
        metadata='{"team": "web"}',
        created_at="2025-12-16T20:52:51.771217123-08:00",
        closed_at="2025-12-18T00:00:00Z",
        comments=[{"id": 7, "author": "ada", "text": "Seen", "created_at": "2025-12-17T10:00:00Z"}],
    )

    assert Planned(beads(given))["bd-1"] == {
        "id": "bd-1",
        "title": "Do bd-1",
        "status": "completed",
        "priority": "critical",
        "kind": "code",
        "tags": ["ui"],
        "context_notes": "## Design\n\nA sketch",
        "acceptance_criteria": ["It works", "It is fast"],
        "summary": "Fixed",
        "metadata": {"team": "web", "external_ref": "gh-9", "imported": {"kind": "bug"}},
        "created_at": "2025-12-17T04:52:51.771217Z",
        "completed_at": "2025-12-18T00:00:00Z",
        "notes": [{"actor": "ada", "text": "Seen", "created_at": "2025-12-17T10:00:00Z"}],
    }


def test_what_beads_hands_to_nobody_is_skipped_or_put_on_hold():
    planned = Planned(
        beads(
            issue("gone", status="tombstone"),
            issue("mail", issue_type="message"),
            issue("recipe", is_template=True),
            issue("later", status="deferred"),
            issue("custom", status="triaging"),
            issue("gate", issue_type="gate"),
            issue("fallback", links=[("conditional-blocks", "free")]),
            issue("free", blocks=["gone"], links=[("discovered-from", "later")]),
        )
    )

    assert set(planned.each("hold")) == {"later", "custom", "gate", "fallback"}
    assert [planned.rows[name] for name in ("gone", "mail", "recipe")] == [
        ["tombstone"],
        ["not_a_task"],
        ["not_a_task"],
    ]
    assert planned["free"]["status"] == "pending"
    assert planned["free"]["metadata"]["imported"]["links"] == [
        {"type": "dependency", "target": "gone"},
        {"type": "discovered-from", "target": "later"},
    ]


def test_bare_subtask_numbers_mean_siblings_first():
    subtasks = [task(1), task(2, 1), task(3, "2", 3, 4, "1.1")]
    tasks = [task(1, subtasks=[task(1)]), task(2, subtasks=subtasks), task(3), task(4)]

    planned = Planned(taskmaster({"tasks": tasks, "metadata": {"projectName": "Shop"}}))

    assert planned.each("depends_on") == {"2.2": ["2.1"], "2.3": ["2.2", "3", "4", "1.1"]}
    assert planned.each("project") == {"1.1": "1", "2.1": "2", "2.2": "2", "2.3": "2"}


def test_a_subtask_written_as_the_number_1_10_is_not_1_1():
    subtasks = json.dumps([task(1), task(10)])
    second = '{"id": 2, "title": "B", "dependencies": [1.10]}'
    write(
        "tasks.json", f'{{"tasks": [{{"id": 1, "title": "A", "subtasks": {subtasks}}}, {second}]}}'
    )

    assert Planned("tasks.json")["2"]["depends_on"] == ["1.10"]


def test_a_tag_that_repeats_ids_gets_a_prefix_and_master_keeps_its_own():
    tags = {
        "feature/x": {"tasks": [task(1), task(2, 1)]},
        "master": {"tasks": [task(1)]},
        "ops": {"tasks": [task(7)]},
    }

    planned = Planned(taskmaster(tags))

    assert list(planned.tasks) == ["1", "feature-x-1", "feature-x-2", "7"]
    assert planned["feature-x-2"]["depends_on"] == ["feature-x-1"]
    assert planned["7"]["tags"] == ["ops"]


BACKLOG_BODY = """
## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Why.

## Comments

Not really.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 First
- [ ] #2 Second
<!-- AC:END -->

## Implementation Plan

How.

## Comments

<!-- COMMENTS:BEGIN -->
author: @lin
created: 2026-07-09 22:13
---
Ready.
---
<!-- COMMENTS:END -->
"""


def test_a_backlog_task_is_read_from_its_front_matter_and_sections():
    fields = {"assignee": "[@ada, @lin]", "status": "Done", "created_date": "03-02-25"}
    note("backlog/tasks/task-1 - A.md", BACKLOG_BODY, id="task-1", title="A", **fields)

    read = Planned(".")["task-1"]

    assert read["description"] == "Why.\n\n## Comments\n\nNot really."
    assert read["acceptance_criteria"] == ["First", "Second"]
    assert read["metadata"]["checked_criteria"] == ["First"]
    assert read["context_notes"] == "## Implementation Plan\n\nHow."
    assert (read["assignee"], read["created_at"]) == ("ada, lin", "2025-02-03T00:00:00Z")
    assert [(each["actor"], each["text"]) for each in read["notes"]] == [("@lin", "Ready.")]


def test_backlog_folders_own_statuses_and_older_prefixes_are_understood():
    write(".backlog/config.yml", "statuses: [Offen, Läuft, Fertig]")
    note(".backlog/tasks/a.md", id="WEB-2", title="A", status="Offen", dependencies="[task-001]")
    note(".backlog/completed/b.md", id="WEB-1", title="B", status="Fertig")
    note(".backlog/archive/tasks/c.md", id="WEB-2", title="C", status="Offen")
    note(".backlog/drafts/d.md", id="DRAFT-1", title="D", status="Draft")
    note(".backlog/docs/e.md", id="doc-1", title="E")
    write(".backlog/tasks/readme.md", "# Tasks")
    write(".backlog/tasks/broken.md", "---\nid: WEB-3\ntitle: a: b\n---\n")

    planned = Planned(".")

    assert planned.each("status") == {
        "WEB-1": "completed",
        "WEB-2": "pending",
        "DRAFT-1": "blocked",
        "WEB-2-archived": "cancelled",
    }
    assert planned["WEB-2"]["depends_on"] == ["WEB-1"]
    assert planned.rows["docs/e.md"] == planned.rows["tasks/readme.md"] == ["not_a_task"]
    assert "tasks/broken.md:3: This is not valid YAML" in json.dumps(planned.report)


def test_a_vault_gives_its_task_notes_with_their_logs_and_links():
    log = "## Agent Log\n\n<!-- Append -->\n\n- **[2027-01-02 09:12:30] [FAILED]** No\n  - Flaky\n"
    note("Tasks/one.md", f"## Description\n\nWhy.\n\n{log}", id="t-1", title="One", status="failed")
    note("Inbox/Buy milk.md", tags="[task]", blockedBy='[{uid: "[[Tasks/one|it]]"}]')
    note("Books/Dune.md", status="reading")
    note(".obsidian/hidden.md", tags="[task]")

    planned = Planned(".")

    assert planned["t-1"]["notes"] == [
        {"kind": "failure", "text": "No\n  - Flaky", "created_at": "2027-01-02T09:12:30Z"}
    ]
    assert planned.each("depends_on") == {"buy-milk": ["t-1"]}
    assert planned.rows == {"Books/Dune.md": ["not_a_task"]}


def test_lines_of_the_tasks_plugin_are_tasks_and_plain_checkboxes_are_not():
    write(
        "Today.md",
        "- [x] Draft it 🆔 abc ⏫ ✅ 2026-01-05\n"
        "- [ ] Send it #mail ⛔ abc [due:: 2030-01-31]\n"
        "- [ ] Eggs\n",
    )

    planned = Planned(".")

    assert planned.each("title") == {"abc": "Draft it", "send-it": "Send it"}
    assert (planned["abc"]["status"], planned["abc"]["priority"]) == ("completed", "high")
    assert planned["send-it"]["depends_on"] == ["abc"]
    assert planned["send-it"]["due"] == "2030-01-31T00:00:00Z"


def test_a_repository_with_two_tools_needs_the_format_named():
    beads(issue("a"), path=".beads/issues.jsonl")
    taskmaster({"tasks": [task(1)]}, ".taskmaster/tasks/tasks.json")

    with pytest.raises(InvalidCommand, match="beads and taskmaster"):
        Planned(".")
    assert list(Planned(".", name="taskmaster").tasks) == ["1"]


def test_a_folder_with_no_tasks_is_refused():
    write("README.md", "# Hello")

    with pytest.raises(InvalidCommand, match="holds no tasks"):
        Planned(".")
