"""The event log, replayed or live."""

from typing import Any, Final

import click

from taskloom_services.cli import layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, dim

_FILTERS: Final = parameters.combine(
    parameters.optional_task,
    parameters.several(
        "--type",
        "--event-type",
        "event_type",
        convert=lambda name: name if "." in name else f"task.{name}",
        metavar="TYPE",
        help="Only these types, such as completed or key.revoked.",
    ),
    click.option("--after", type=int, metavar="SEQ", help="Start after this event."),
)


@output.command("taskloom events T-1", "taskloom events --type failed,cancelled --all")
@_FILTERS
@click.option("-n", "--limit", type=int, metavar="N", help="The size of a page.")
@click.option("--all", "every_page", is_flag=True, help="Every page.")
def events(every_page: bool, **fields: Any) -> None:
    """Print the history of the workspace or of one task, oldest first."""
    gateway, filters = Gateway(), parameters.given(fields)
    page = gateway.query("event.list", **filters)
    found = page["events"]
    while every_page and page["after"] < page["head"]:
        page = gateway.query("event.list", **filters | {"after": page["after"]})
        found += page["events"]
    output.show(page | {"events": found}, lambda shown: layout.table(map(_row, shown["events"])))
    if page["after"] < page["head"]:
        output.advise(f"For more, add --all or --after {page['after']}.")
    elif not found:
        output.advise("No event matches.")


@output.command("taskloom watch", "taskloom watch --type completed --after 0 --json")
@_FILTERS
def watch(task: str | None, event_type: list[str] | None, after: int | None) -> None:
    """Follow events as they happen, with no gap and no repeat.

    With --json, each event is one line.
    """
    import asyncio

    from taskloom import Client

    async def follow() -> None:
        async with Client.connect() as loom:
            if task:
                await loom.get(task)
            output.advise(f"Watching {task or loom.workspace}. Ctrl-C stops.")
            async for event in loom.events(after, task=task, types=event_type or ()):
                output.show(event.model_dump(mode="json"), _live_line, streaming=True)

    asyncio.run(follow())


def _row(event: Json) -> list[str]:
    data = event["data"]
    return [
        dim(event["id"]),
        dim(phrases.local(event["time"])),
        data["actor"],
        phrases.coloured(event["type"].removeprefix("task.")),
        event["subject"],
        data.get("text") or data.get("title") or "",
    ]


def _live_line(event: Json) -> output.Lines:
    """The rows to come are unknown, so the columns get the widths that most of them need."""
    *fixed, text = _row(event)
    padded = (layout.pad(cell, width) for cell, width in zip(fixed, (4, 0, 8, 9, 8), strict=True))
    return layout.table([[*padded, text]])
