"""What an agent needs to start or resume a task, within a size bound."""

import textwrap
from collections.abc import Iterator
from typing import Final

from msgspec import convert
from msgspec.structs import replace

from taskloom import queries
from taskloom.results import Brief, DependencyResult, Note, NoteKind
from taskloom.task import Task
from taskloom.wire import to_json
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.documents import read_task
from taskloom_services.reader.context import Context
from taskloom_services.reader.history import note_from_row

NOTES_OF_A_KIND: Final = 10
DEPENDENCIES: Final = 50
#: Below this many characters a text says nothing, so items are dropped instead.
SHORTEST_TEXT: Final = 200

_NOTES: Final = sql("reader", "brief_notes")
_DEPENDENCIES: Final = sql("reader", "brief_dependencies")


async def brief(context: Context, query: queries.GetBrief) -> Brief:
    task = await context.task(query.task)
    pool, workspace = context.pool, context.workspace
    # One more than is shown of each, to learn whether any are left out.
    rows = await pool.fetch(_NOTES, workspace, task.id, NOTES_OF_A_KIND + 1)
    notes = [note_from_row(row) for row in rows]
    awaited = await _with_inherited(context, task)
    rows = await pool.fetch(_DEPENDENCIES, workspace, awaited[: DEPENDENCIES + 1])
    dependencies = [
        convert(read_task(row["document"]), DependencyResult, from_attributes=True) for row in rows
    ]

    characters, items = query.size, DEPENDENCIES
    while True:
        fitted = _Fitting(task, characters, items).brief(notes, dependencies)
        if len(fitted.text.encode()) <= query.size:
            return fitted
        if characters > SHORTEST_TEXT or not items:
            characters = characters * 3 // 4
        else:
            items //= 2


async def _with_inherited(context: Context, task: Task) -> list[str]:
    """A task's dependencies, then those of its projects."""
    awaited = dict.fromkeys(task.depends_on)
    while task.project is not None:
        task = await context.task(task.project)
        awaited |= dict.fromkeys(task.depends_on)
    return list(awaited)


class _Fitting:
    """Cuts every text to one length and every list to one count, and records what that lost."""

    def __init__(self, task: Task, characters: int, items: int) -> None:
        self._task = task
        self._characters = characters
        self._items = items
        self._omitted: dict[str, None] = {}

    def brief(self, notes: list[Note], dependencies: list[DependencyResult]) -> Brief:
        set_apart = (NoteKind.FAILURE, NoteKind.FEEDBACK)
        result = Brief(
            task=self._short_task(),
            failures=self._latest([note for note in notes if note.kind is NoteKind.FAILURE]),
            feedback=self._latest([note for note in notes if note.kind is NoteKind.FEEDBACK]),
            notes=self._latest([note for note in notes if note.kind not in set_apart]),
            dependencies=self._results(dependencies),
            omitted=list(self._omitted),
            text="",
        )
        result.text = "\n\n".join(_paragraphs(result)) + "\n"
        return result

    def _short_task(self) -> Task:
        task = self._task
        rest = f"The whole task: `taskloom show {task.id}`."
        metadata_fits = len(to_json(task.metadata)) <= self._characters
        if not metadata_fits:
            self._omitted[rest] = None
        return replace(
            task,
            title=self._text(task.title, rest),
            description=self._text(task.description, rest),
            context_notes=self._text(task.context_notes, rest),
            hold=task.hold and self._text(task.hold, rest),
            summary=task.summary and self._text(task.summary, rest),
            metadata=task.metadata if metadata_fits else {},
            acceptance_criteria=self._lines(task.acceptance_criteria, rest),
            scope=self._lines(task.scope, rest),
            deliverables=self._lines(task.deliverables, rest),
        )

    def _latest(self, notes: list[Note]) -> list[Note]:
        rest = f"All notes: `taskloom notes {self._task.id}`."
        # Always the last one: why the previous attempt failed matters more than any list.
        kept = notes[-min(self._items or 1, NOTES_OF_A_KIND) :]
        if len(kept) < len(notes):
            self._omitted[rest] = None
        return [replace(note, text=self._text(note.text, rest)) for note in kept]

    def _results(self, dependencies: list[DependencyResult]) -> list[DependencyResult]:
        rest = "A dependency's whole result: `taskloom show ID`."
        if len(dependencies) > self._items:
            self._omitted[f"All dependencies: `taskloom show {self._task.id}`."] = None
        return [
            replace(
                each,
                title=self._text(each.title, rest),
                summary=each.summary and self._text(each.summary, rest),
                deliverables=self._lines(each.deliverables, rest),
            )
            for each in dependencies[: self._items]
        ]

    def _text(self, text: str, rest: str) -> str:
        if len(text) <= self._characters:
            return text
        self._omitted[rest] = None
        # Both ends, because a command's output ends with what matters most.
        half = self._characters // 2
        return f"{text[:half]} […] {text[len(text) - half :]}"

    def _lines(self, lines: list[str], rest: str) -> list[str]:
        kept, room = [], self._characters
        for line in lines:
            if room <= 0:
                self._omitted[rest] = None
                break
            kept.append(self._text(line, rest))
            room -= len(line) + 1
        return kept


def _paragraphs(brief: Brief) -> Iterator[str]:
    task = brief.task
    yield f"# {task.id}: {' '.join(task.title.split())}"
    facts = [f"Status: {task.status}", f"priority: {task.priority}", f"attempt: {task.attempt}"]
    if task.project:
        facts.append(f"project: {task.project}")
    if task.review_required:
        facts.append("the work will be reviewed")
    yield "; ".join(facts) + "."
    sections = {
        "Description": [task.description],
        "Acceptance criteria": [_bullets(task.acceptance_criteria)],
        "Scope": [_bullets(task.scope)],
        "Context": [task.context_notes],
        "Earlier failures": [_quoted_note(note) for note in brief.failures],
        "Review feedback": [_quoted_note(note) for note in brief.feedback],
        "Latest notes": [_quoted_note(note) for note in brief.notes],
        "Results of its dependencies": [_result(each) for each in brief.dependencies],
        "Shortened to fit": [_bullets(brief.omitted)],
    }
    for heading, paragraphs in sections.items():
        if any(paragraphs):
            yield f"## {heading}"
            yield from paragraphs


def _bullets(lines: list[str]) -> str:
    return "\n".join("- " + textwrap.indent(line, "  ").lstrip() for line in lines)


def _quoted(text: str) -> str:
    """So that what somebody else wrote cannot pass for a section of the brief."""
    return textwrap.indent(text, "> ", lambda _: True)


def _quoted_note(note: Note) -> str:
    return f"{note.actor}, attempt {note.attempt}:\n{_quoted(note.text)}"


def _result(dependency: DependencyResult) -> str:
    heading = f"{dependency.id} ({dependency.status}): {' '.join(dependency.title.split())}"
    body = "\n".join(filter(None, (dependency.summary, _bullets(dependency.deliverables))))
    return f"{heading}\n{_quoted(body)}" if body else heading
