"""Files as people, spreadsheets and merges leave them."""

import json
import os

import pytest

from taskloom import InvalidCommand, limits
from tests.fuzz.readers import SAMPLES
from tests.importing.files import Planned, beads, issue, write

CLEAN = "id,title,status,due,depends_on\n1,Café,done,2030-01-31,\n2,Tea,to do,2030-02-03,1\n"


def dated(first, second):
    return CLEAN.replace("2030-01-31", first).replace("2030-02-03", second)


SPELLINGS = {
    "a byte order mark": f"\ufeff{CLEAN}",
    "tabs": CLEAN.replace(",", "\t"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "other names and case": CLEAN.replace(
        "id,title,status,due,depends_on", "Issue key,Summary,STATUS,Due Date,Blocked By"
    ).replace("done", " DONE "),
    "a title and empty rows": "Tasks for Q1,,,,\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
    "a link written as a float": CLEAN.replace(",1\n", ",1.0\n"),
    "day first": dated("31/01/2030", "03/02/2030"),
    "month first": dated("1/31/30", "2/3/30"),
    "names of months": dated("31 Jan 2030", '"February 3, 2030"'),
    "JavaScript's dates": dated(
        "Thu Jan 31 2030 01:00:00 GMT+0100", "Sat Feb 02 2030 19:00:00 GMT-0500 (Eastern Time)"
    ),
    "a spreadsheet's day numbers": dated("47514", "47517"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(spelling):
    planned = Planned(write("saved.csv", SPELLINGS[spelling]))

    assert planned.tasks == Planned(write("clean.csv", CLEAN)).tasks
    assert planned["2"]["due"] == "2030-02-03T00:00:00Z"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dated("01/02/2030", "03/02/2030"), "t.csv:2: In the date 01/02/2030, either number"),
        (CLEAN.replace("Café", '"Café'), "t.csv:2: A quote in this row does not end"),
        (CLEAN.replace("title", "what"), "t.csv:1: No row names a column for the title"),
        (CLEAN.encode("cp1252"), "t.csv:2: This is not UTF-8 text"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_file_line_and_cause(content, message):
    with pytest.raises(InvalidCommand, match=message):
        Planned(write("t.csv", content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_options_settle_the_order_of_dates_and_the_encoding(encoding):
    file = write("t.csv", dated("01/02/2030", "03/02/2030").encode(encoding))

    read = Planned(file, day_first=False, encoding=encoding)["1"]

    assert (read["title"], read["due"]) == ("Café", "2030-01-02T00:00:00Z")


def test_rows_without_ids_get_steady_ones_and_can_be_linked_by_title():
    planned = Planned(write("t.csv", "Name,Depends on\nMix it,\nBake it,Mix it\nBake it,\n"))

    assert list(planned.tasks) == ["mix-it", "bake-it", "bake-it-2"]
    assert planned["bake-it"]["depends_on"] == ["mix-it"]


def test_bad_lines_are_reported_and_sink_nothing():
    lines = [json.dumps(issue("a")), "<<<<<<< HEAD", "7", '{"id": "b"}', json.dumps(issue("c"))]

    planned = Planned(write("issues.jsonl", "\r\n".join(lines)))

    assert list(planned.tasks) == ["a", "c"]
    assert planned.rows == {
        "issues.jsonl:2": ["unreadable"],
        "issues.jsonl:3": ["not_a_task"],
        "b": ["not_a_task"],
    }


def test_of_two_rows_with_one_id_the_later_update_counts():
    old = issue("a", title="Old", updated_at="2026-01-01T00:00:00Z")
    new = issue("a", title="New", updated_at="2026-02-01T00:00:00Z")

    for rows in ([old, new], [new, old]):
        planned = Planned(beads(*rows))
        assert (planned.each("title"), planned.rows) == ({"a": "New"}, {"a": ["duplicate"]})


def test_an_id_that_is_not_legal_is_replaced_and_its_links_follow():
    planned = Planned(beads(issue("#12"), issue("12"), issue("задача", blocks=["#12"])))

    first, second, third = planned.tasks.values()
    assert (first["id"], second["id"], third["depends_on"]) == ("12-2", "12", ["12-2"])
    assert third["metadata"]["imported"]["id"] == "задача"


def test_values_that_do_not_fit_are_kept_elsewhere_and_reported():
    long = "x" * (limits.TEXT_BYTES + 1)
    wrong = {"labels": ["y" * 101], "due_at": "soon", "priority": "asap"}

    planned = Planned(beads(issue("a", title="\0" + "t" * 600, description=long, **wrong)))

    read = planned["a"]
    assert len(read["title"]) == limits.TITLE_CHARACTERS
    assert read["description"] + "".join(each["text"] for each in read["notes"]) == long
    assert set(read["metadata"]["imported"]) == {"title", "tags", "due", "priority"}
    assert planned.rows == {"a": ["value"] * 6}


async def test_a_plan_takes_other_letter_case_and_only_dates_that_are_certain(shell):
    plan = "Title: Launch\nTasks:\n  - TITLE: Ship\n    Due: {}\n"
    write("certain.yaml", plan.format("31 Jan 2030"))
    write("doubtful.yaml", plan.format("01/02/2030").lower())

    assert (await shell.json("plan certain.yaml"))["tasks"][0]["due"] == "2030-01-31T00:00:00Z"
    assert "doubtful.yaml:4" in await shell.refused("plan doubtful.yaml")


def test_a_pipe_is_read_like_a_file():
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w") as pipe:
        pipe.write(CLEAN)
        pipe.close()

        assert Planned(f"/dev/fd/{reading}").tasks == Planned(write("clean.csv", CLEAN)).tasks


@pytest.mark.parametrize(
    ("sample", "clean", "typed"),
    [("checklist.md", " ", "\xa0"), ("note.md", "attempt 1)", "attempt 1)  ")],
)
def test_spaces_that_nobody_sees_change_no_task_of_a_note(sample, clean, typed):
    text = SAMPLES[sample].decode()
    expected = Planned(write(sample, text)).tasks

    assert Planned(write(sample, text.replace(clean, typed))).tasks == expected
