"""Drawing the dependencies between tasks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from typing import Final

import click

from taskloom.lifecycle import Kind, Status
from taskloom_services.cli import layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines

LABEL_CHARACTERS: Final = 60

_FILLS: Final[Mapping[str, str]] = {
    Status.PENDING: "#ffffff",
    Status.BLOCKED: "#fff3bf",
    Status.CLAIMED: "#d0ebff",
    Status.IN_PROGRESS: "#a5d8ff",
    Status.IN_REVIEW: "#eebefa",
    Status.COMPLETED: "#b2f2bb",
    Status.FAILED: "#ffc9c9",
    Status.CANCELLED: "#dee2e6",
}


class Graph:
    def __init__(self, tasks: Iterable[Json]) -> None:
        self.tasks = {task["id"]: task for task in tasks}
        self.members: defaultdict[str | None, list[Json]] = defaultdict(list)
        """By project. None has the tasks whose project is not in the graph."""
        for task in self.tasks.values():
            self.members[task["project"] if task["project"] in self.tasks else None].append(task)

    def edges(self) -> Iterator[tuple[str, str, bool]]:
        """Each dependency, its dependent, and whether a cancellation also meets it."""
        for name, task in self.tasks.items():
            for other in task["depends_on"]:
                if other in self.tasks:
                    yield other, name, other in task["until_settled"]

    def prerequisites(self, name: str) -> list[str]:
        """Its dependencies, those of its projects, and, for a project, its members."""
        found = [member["id"] for member in self.members[name]]
        while name in self.tasks:
            found += [other for other in self.tasks[name]["depends_on"] if other in self.tasks]
            name = self.tasks[name]["project"]
        return found

    def around(self, name: str) -> list[Json]:
        """A task, all that it waits for, and all that waits for it."""
        dependents = defaultdict(list)
        for each in self.tasks:
            for other in self.prerequisites(each):
                dependents[other].append(each)
        related = _reachable(name, self.prerequisites) | _reachable(name, dependents.__getitem__)
        return [task for each, task in self.tasks.items() if each in related]

    def stages(self) -> Iterator[list[Json]]:
        position = {name: index for index, name in enumerate(self.tasks)}
        sorter = TopologicalSorter({name: self.prerequisites(name) for name in self.tasks})
        sorter.prepare()
        while names := sorter.get_ready():
            yield [self.tasks[name] for name in sorted(names, key=position.__getitem__)]
            sorter.done(*names)


def _reachable(start: str, neighbours: Callable[[str], list[str]]) -> set[str]:
    seen, frontier = {start}, {start}
    while frontier := {other for name in frontier for other in neighbours(name)} - seen:
        seen |= frontier
    return seen


def as_text(graph: Graph) -> Lines:
    """Tasks in one stage do not wait for each other."""
    rows = (
        (str(number) if task is stage[0] else "", task["id"], phrases.status(task), _entry(task))
        for number, stage in enumerate(graph.stages(), start=1)
        for task in stage
    )
    return layout.table(rows, ("STAGE", "ID", "STATUS", "TITLE ← DEPENDS ON"))


def _entry(task: Json) -> str:
    others = task["depends_on"] + (["its tasks"] if task["kind"] == Kind.PROJECT else [])
    return f"{_shortened(task['title'], 40)} ← {', '.join(others)}" if others else task["title"]


def as_mermaid(graph: Graph) -> Lines:
    # Numbered, because an id such as `end` or `a--b` is syntax to Mermaid.
    nodes = {name: f"n{index}" for index, name in enumerate(graph.tasks)}

    def draw(project: str | None, indent: str) -> Iterator[str]:
        for task in graph.members[project]:
            label = re.sub(r"[^\w .,()/-]|_", lambda found: f"#{ord(found[0])};", _label(task))
            if task["kind"] == Kind.PROJECT:
                yield f'{indent}subgraph {nodes[task["id"]]}["{label}"]'
                yield from draw(task["id"], indent + "  ")
                yield f"{indent}end"
            else:
                yield f'{indent}{nodes[task["id"]]}["{label}"]:::{task["status"]}'

    yield "flowchart LR"
    yield from draw(None, "  ")
    for first, then, settled in graph.edges():
        yield f"  {nodes[first]} {'-.->' if settled else '-->'} {nodes[then]}"
    yield from (f"  classDef {status} fill:{fill},color:#000" for status, fill in _FILLS.items())


def as_dot(graph: Graph) -> Lines:
    def draw(task: Json, indent: str) -> Iterator[str]:
        label = re.sub(r'["\\]', r"\\\g<0>", _label(task)).replace("&", "&amp;")
        node = f'"{task["id"]}" [label="{label}", fillcolor="{_FILLS[task["status"]]}"'
        if task["kind"] != Kind.PROJECT:
            yield f"{indent}{node}];"
            return
        yield f'{indent}subgraph "cluster_{task["id"]}" {{'
        yield f"{indent}  {node}, shape=folder];"
        for member in graph.members[task["id"]]:
            yield from draw(member, indent + "  ")
        yield f"{indent}}}"

    yield from ("digraph tasks {", "  rankdir=LR;", "  node [shape=box, style=filled];")
    for task in graph.members[None]:
        yield from draw(task, "  ")
    for first, then, settled in graph.edges():
        yield f'  "{first}" -> "{then}"{" [style=dashed]" if settled else ""};'
    yield "}"


def _label(task: Json) -> str:
    return f"{_shortened(task['title'], LABEL_CHARACTERS)} ({task['id']})"


def _shortened(title: str, most: int) -> str:
    flat = layout.one_line(title)
    return flat if len(flat) <= most else f"{flat[: most - 1]}…"


_FORMATS: Final = {"text": as_text, "mermaid": as_mermaid, "dot": as_dot}


@output.command(
    "taskloom graph login",
    "taskloom graph --format mermaid",
    "taskloom graph login --format dot | dot -Tsvg > login.svg",
)
@parameters.optional_task
@parameters.project_filter
@click.option(
    "-f", "--format", "form", type=parameters.choice(_FORMATS), default="text", help="How to draw."
)
def graph(task: str | None, project: str | None, form: str) -> None:
    """Draw what waits for what.

    ID narrows it to a project, or to a task with all that comes before and after it.
    """
    gateway = Gateway()
    if task and gateway.query("task.get", task=task)["task"]["kind"] == Kind.PROJECT:
        task, project = None, task
    tasks = list(gateway.all_tasks(project=project))
    if task:
        tasks = Graph(tasks).around(task)
    output.show({"tasks": tasks}, lambda shown: _FORMATS[form](Graph(shown["tasks"])))
    if not tasks:
        output.advise("There are no tasks to draw.")
