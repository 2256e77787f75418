"""Applying a plan."""

from typing import BinaryIO

import click

from taskloom.errors import Forbidden, Refusal, Unauthenticated, Unavailable
from taskloom_services.cli import layout, output, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines


@output.command("taskloom plan plan.yaml", "my-planner | taskloom plan -")
@click.argument("file", type=click.File("rb"))
def plan(file: BinaryIO) -> None:
    """Create a project and its tasks from a YAML or JSON file.

    It is applied whole or not at all, and applying it again adds only what is new. A task takes
    the fields of `taskloom add`.

    \b
      id: login
      title: Ship login
      tasks:
        - id: schema
          title: Design the schema
          priority: high
        - id: api
          title: Write the API
          depends_on: [schema]
    """
    from taskloom_services.cli import plan_format
    from taskloom_services.importers import documents

    document = documents.Document.read(file, getattr(file, "name", "<stdin>"))
    fields = plan_format.to_command(document)
    try:
        result = Gateway().command("project.create", **fields)
    except Refusal as refusal:
        if not isinstance(refusal, Unavailable | Unauthenticated | Forbidden):
            plan_format.locate(refusal, document)
        raise
    output.show(result, _applied)
    if result["tasks"]:
        project = result["project"]["id"]
        output.advise(f"Next: `taskloom graph {project}`, or `taskloom work -- COMMAND`.")


def _applied(result: Json) -> Lines:
    project, added = result["project"], result["tasks"]
    name = f"{output.bold(project['id'])} ({layout.one_line(project['title'])})"
    if added:
        yield output.success(f"Added {phrases.count(len(added), 'task')} to {name}.")
    else:
        yield output.success(f"No new tasks for {name}.")
    existing = result["existing_tasks"]
    details = {
        "Already there": existing and phrases.count(len(existing), "task"),
        "New dependencies": phrases.ids(result["relinked_tasks"]),
    }
    yield from layout.facts(details, indent="  ")
