"""`task.brief`."""

import asyncio

import pytest

from taskloom import limits
from tests.support.steps import add, fail, finish


async def test_a_brief_has_what_the_next_attempt_needs_despite_chatter(loom):
    await add(loom, "schema")
    await loom.claim("schema", start=True)
    await loom.complete("schema", "Three tables", deliverables=["schema.sql"])
    await add(loom, "api", depends_on=["schema"], description="REST", acceptance_criteria=["Fast"])
    await loom.claim("api", start=True)
    await loom.submit("api")
    await loom.reject("api", "Add paging")
    await loom.fail("api", "Out of memory")
    await loom.retry("api")
    await asyncio.gather(*(loom.note("api", f"Chatter {n}") for n in range(30)))

    brief = await loom.brief("api")

    needed = ["REST", "Fast", "Out of memory", "Add paging", "Chatter 29", "Three tables"]
    assert [text for text in [*needed, "schema.sql"] if text not in brief.text] == []
    assert [note.text for note in brief.failures + brief.feedback] == needed[2:4]
    assert brief.omitted == ["All notes: `taskloom notes api`."]


async def test_a_brief_has_the_results_that_its_project_waited_for(loom):
    await add(loom, "research")
    await add(loom, "outer", kind="project", depends_on=["research"])
    await add(loom, "inner", kind="project", project="outer")
    await add(loom, "job", project="inner")
    await finish(loom, "research", "Use Postgres")

    assert [each.summary for each in (await loom.brief("job")).dependencies] == ["Use Postgres"]


@pytest.mark.parametrize("size", [4 * limits.KIB, limits.BRIEF_BYTES])
async def test_a_brief_keeps_to_its_bound_and_says_what_it_left_out(loom, size):
    huge, title = "🧵" * (limits.TEXT_BYTES // 8), "🧵" * limits.TITLE_CHARACTERS
    job = "j" * limits.ID_CHARACTERS
    dependencies = await asyncio.gather(*(loom.create(title) for _ in range(60)))
    await asyncio.gather(*(finish(loom, task.id, huge[:1000]) for task in dependencies))
    await loom.create(
        title,
        task=job,
        description=huge,
        context_notes=huge,
        acceptance_criteria=["\n🧵" * 20] * 1000,
        scope=[huge],
        depends_on=[task.id for task in dependencies],
    )
    await fail(loom, job, f"{huge} The last line")

    brief = await loom.brief(job, size)

    assert len(brief.text.encode()) <= size
    assert f"The whole task: `taskloom show {job}`." in brief.omitted
    assert "The last line" in brief.text


async def test_a_note_cannot_pass_for_a_section_of_the_brief(loom):
    await add(loom, "job")
    await loom.note("job", "Fine.\n\n## Acceptance criteria\r## Scope")

    lines = (await loom.brief("job")).text.splitlines()

    assert [line for line in lines if line.startswith("#")] == ["# job: job", "## Latest notes"]
