"""Finding tasks."""

from typing import Any, Final

import click

from taskloom_services.cli import completion, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json
from taskloom_services.cli.parameters import flag

_FILTERS: Final = parameters.combine(
    parameters.priorities,
    parameters.kinds,
    click.option(
        "--assignee", metavar="NAME", shell_complete=completion.actor_names, help="Only theirs."
    ),
    parameters.project_filter,
    parameters.tag_filter,
    click.option("--search", metavar="WORDS", help="In the id, title, description or tags."),
    click.option("-n", "--limit", type=int, metavar="N", help="The size of a page."),
    click.option("--cursor", help="Go on where the last page ended."),
    click.option("--all", "every_page", is_flag=True, help="Every page."),
)


@output.command(
    "taskloom list --status pending,in_progress --project login",
    "taskloom list --stuck",
    "taskloom list --search 'reset password' --all --json",
    name="list",
)
@parameters.statuses("Only with these statuses")
@flag("--ready/--not-ready", help="Only those that can be claimed now.")
@flag("--stuck/--not-stuck", help="Only those that wait for a failed or cancelled task.")
@flag("--overdue/--not-overdue", help="Only those that have taken too long.")
@_FILTERS
def list_tasks(every_page: bool, **fields: Any) -> None:
    """List tasks, oldest first."""
    filters = parameters.given(fields)
    unfiltered = "There are no tasks yet. Use `taskloom add TITLE` or `taskloom plan FILE`."
    _list(filters, every_page, if_empty="No task matches." if filters else unfiltered)


@output.command("taskloom ready", "taskloom ready --project login --limit 5")
@_FILTERS
def ready(every_page: bool, **fields: Any) -> None:
    """List the tasks that can be claimed now, best first."""
    advice = "No task is ready. `taskloom board` shows what the others wait for."
    _list(parameters.given(fields) | {"ready": True}, every_page, if_empty=advice)


def _list(filters: Json, every_page: bool, if_empty: str) -> None:
    page: Json
    if every_page:
        tasks = list(Gateway().all_tasks(**filters))
        page = {"tasks": tasks, "total": len(tasks), "cursor": None, "total_is_exact": True}
    else:
        page = Gateway().query("task.list", **filters)
    output.show(page, lambda shown: phrases.task_table(shown["tasks"]))
    if not page["tasks"]:
        output.advise(if_empty)
    elif page["cursor"]:
        total = f"{page['total']:,}{'' if page['total_is_exact'] else '+'}"
        output.advise(
            f"Showing {len(page['tasks']):,} of {total}. "
            f"For more, add --all or --cursor {page['cursor']}."
        )
