"""Tables as Jira, Linear, GitHub, Trello and people save them."""

import pytest

from tests.importing.files import Planned, write


def table(*lines):
    return Planned(write("t.csv", "\n".join(lines)))


def test_a_link_that_jira_writes_at_one_end_or_both_is_one_dependency():
    planned = table(
        "Summary,Issue key,Inward issue link (Blocks),Outward issue link (Blocks)",
        "First,A-1,,A-2",
        "Second,A-2,A-1,A-3",
        "Third,A-3,,B-9",
    )

    assert planned.each("depends_on") == {"A-2": ["A-1"], "A-3": ["A-2"]}
    assert planned.links == {("A-3", "B-9"): "other_type"}
    assert planned.report["counts"]["links"]["total"] == 3


def test_links_of_other_types_are_accounted_for():
    planned = table("ID,Title,Related to,Outward issue link (Cloners)", "a,A,b,c", "b,B", "c,C")

    assert planned.links == {("a", "b"): "other_type", ("a", "c"): "other_type"}


def test_a_jira_comment_keeps_its_author_and_time():
    planned = table("Summary,Comment,Comment", "A,03/Jan/26 1:00 PM;ada;Yes; soon,One; two; three")

    assert planned["a"]["notes"] == [
        {"text": "Yes; soon", "actor": "ada", "created_at": "2026-01-03T13:00:00Z"},
        {"text": "One; two; three"},
    ]


@pytest.mark.parametrize(
    ("columns", "cells", "status"),
    [
        ("Status,Status Category", "In Production,Done", "completed"),
        ("Status,Status Category", "In Review,In Progress", "in_review"),
        ("Status,Resolution", "Closed,Won't Do", "cancelled"),
        ("Status,Resolution", "Closed,Fixed", "completed"),
        ("state,stateReason", "CLOSED,NOT_PLANNED", "cancelled"),
        ("Done", "TRUE", "completed"),
        ("Done", "FALSE", "pending"),
        ("List Name,Archived", "To Do,true", "cancelled"),
        ("List Name,Archived", "Done,true", "completed"),
    ],
)
def test_other_columns_have_a_say_in_the_status(columns, cells, status):
    assert table(f"Title,{columns}", f"A,{cells}")["a"]["status"] == status


def test_a_status_that_another_column_overrules_is_kept_and_reported():
    planned = table("Title,Status,Resolution", "A,Closed,Duplicate")

    assert planned["a"]["metadata"]["imported"] == {"status": "Closed"}
    assert planned.rows == {"a": ["status"]}


def test_the_nearest_parent_counts_and_the_others_are_kept():
    planned = table("ID,Title,Project,Parent issue", "p,Site", "a,A,Site", "b,B,Site,a")

    assert planned.each("project") == {"a": "p", "b": "a"}
    assert planned["b"]["metadata"] == {"Project": "Site"}


@pytest.mark.parametrize("column", ["ISSUE ID", "URL"])
def test_a_parent_may_be_named_by_its_number_or_address(column):
    planned = table(f"Key,Title,{column},Parent", "a,A,100", "b,B,101,100")

    assert planned.each("project") == {"b": "a"}


def test_a_trello_card_is_a_task():
    read = table("Card ID,Card Name,Card Description,List Name", "5f1a,Ship,Soon,Done")["5f1a"]

    assert (read["title"], read["description"], read["status"]) == ("Ship", "Soon", "completed")


@pytest.mark.parametrize("title", ["Buy, then cook", "Q1 2030"])
def test_a_title_that_looks_like_a_list_is_one_link(title):
    planned = table("ID,Title,Depends on", f'a,"{title}"', "2030,Other", f'b,B,"{title}"')

    assert planned.each("depends_on") == {"b": ["a"]}
