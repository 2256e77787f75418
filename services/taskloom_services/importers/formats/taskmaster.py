"""Taskmaster's `tasks.json`: one list of tasks, or one for each tag."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from taskloom_services.importers import values
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.records import row_from
from taskloom_services.importers.rows import DEPENDENCY, PARENT, Link, Reason, Row
from taskloom_services.importers.values import take
from taskloom_services.importers.vocabulary import whole


def read(source: Source) -> Iterator[Row]:
    document = source.document()
    tags = _tags(document.parse_json())
    if not tags:
        hint = "Name the format with `--format`, if this is not Taskmaster's file."
        raise document.problem(None, "It has no list called `tasks`.", hint)
    taken: set[str] = set()
    # `master` keeps its ids, so that a tag that is added later renames nothing.
    for name, tasks in sorted(tags.items(), key=lambda tag: tag[0] != "master"):
        ids = {_id_of(task, number) for number, task in enumerate(tasks, 1)}
        prefix = "" if taken.isdisjoint(ids) else f"{name}-"
        taken |= ids
        tag = _Tag(f"{document.name}, {name}", prefix)
        for row in tag.rows(tasks, None):
            if len(tags) > 1:
                row.fields["tags"] = [*row.fields.get("tags", ()), name]
            yield row


def _tags(content: Any) -> dict[str, list[Any]]:
    if not isinstance(content, dict):
        return {"master": content} if isinstance(content, list) else {}
    lists = {name: take(tag, "tasks") for name, tag in content.items() if isinstance(tag, dict)}
    tags = {name: tasks for name, tasks in lists.items() if isinstance(tasks, list)}
    if isinstance(legacy := take(content, "tasks"), list):
        tags["legacy" if "master" in tags else "master"] = legacy
    return tags


def _id_of(task: Any, position: int) -> str:
    given = take(dict(task), "id") if isinstance(task, dict) else None
    return whole(values.word(given)) or str(position)


@dataclass(frozen=True)
class _Tag:
    place: str
    prefix: str

    def rows(self, tasks: list[Any], parent: Row | None) -> Iterator[Row]:
        stem = f"{parent.id.removeprefix(self.prefix)}." if parent else ""
        numbers = [_id_of(task, n).removeprefix(stem) for n, task in enumerate(tasks, 1)]
        siblings = set(numbers)
        for number, task in zip(numbers, tasks, strict=True):
            place = f"{self.place}, task {stem}{number}"
            if not isinstance(task, dict):
                yield Row.unusable(place, Reason.NOT_A_TASK, "It is not a JSON object.")
                continue
            subtasks = values.listed(take(task, "subtasks"))
            targets = list(map(whole, values.references(take(task, "dependencies"))))
            row = self._row(place, task, parent)
            row.id = f"{self.prefix}{stem}{number}"
            for target in targets:
                is_sibling = target in siblings and target != number
                row.links.append(Link(DEPENDENCY, self.prefix + stem * is_sibling + target))
            yield row
            yield from self.rows(subtasks, row)

    def _row(self, place: str, task: dict[str, Any], parent: Row | None) -> Row:
        for implied in ("parentTaskId", "parentId"):
            if parent is not None:
                take(task, implied)
        task["context_notes"] = take(task, "details")
        criteria = (take(task, "acceptanceCriteria"), take(task, "testStrategy"))
        task["acceptance_criteria"] = [line for part in criteria for line in values.lines(part)]
        row = row_from(place, task)
        if parent is not None:
            row.links.append(Link(PARENT, parent.id))
            if "priority" in parent.fields:
                row.fields.setdefault("priority", parent.fields["priority"])
        return row
