"""`taskloom land` and `taskloom diff`: the work that sessions committed.

They import the git code late, as it brings in asyncio.
"""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Final, TypeVar

import click

from taskloom import limits
from taskloom.errors import Refusal
from taskloom_services.cli import output, parameters
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.handovers import recorded_commit, tasks_to_land
from taskloom_services.cli.layout import one_line
from taskloom_services.cli.output import Json, Lines
from taskloom_services.foundation.text import clean

if TYPE_CHECKING:
    from taskloom_services.dispatcher.git import Remote, Repository

PATCH_BYTES: Final = 4 * limits.MIB

_COLOURS: Final = {"+": "green", "-": "red", "@": "cyan"}
_Result = TypeVar("_Result")

_remote_option: Final = click.option(
    "--remote", metavar="NAME", help="Where to fetch a missing commit from. The default is origin."
)


@output.command("taskloom land login", "taskloom land P-1")
@parameters.task
@_remote_option
def land(task: str, remote: str | None) -> None:
    """Merge a completed task's or project's work into this checkout."""
    from taskloom_services.dispatcher.git import landing

    tasks = tasks_to_land(Gateway(), task)
    commits = {each["id"]: recorded_commit(each) for each in tasks}
    works = [
        landing.Work(each["id"], one_line(clean(each["title"])), commit)
        for each in tasks
        if (commit := commits[each["id"]])
    ]
    if not works:
        raise _no_commit(task)
    landed = _in_checkout(lambda here, origin: landing.land(here, works, origin), remote)
    without_commit = [name for name, commit in commits.items() if not commit]
    output.show({**asdict(landed), "without_commit": without_commit}, _describe_landing)


@output.command("taskloom diff login", "taskloom diff login --stat")
@parameters.task
@click.option("--stat", is_flag=True, help="Only the files, with their counts of lines.")
@_remote_option
def diff(task: str, stat: bool, remote: str | None) -> None:
    """Show what a task's session changed, without its dependencies' work."""
    from taskloom_services.dispatcher.git import Branch, own_changes

    gateway = Gateway()
    found = gateway.query("task.get", task=task)["task"]
    if (commit := recorded_commit(found)) is None:
        raise _no_commit(task)
    branch = Branch.of(gateway.token.workspace, task, datetime.fromisoformat(found["created_at"]))
    most_bytes = 1 if stat else PATCH_BYTES
    changes = _in_checkout(
        lambda here, origin: own_changes(here, branch, commit, origin, most_bytes=most_bytes),
        remote,
    )
    result = {"task": task, "branch": branch.name, **asdict(changes)}
    if stat:
        del result["patch"], result["truncated"]
        lines = [*(_visible(str(file)) for file in changes.files), changes.summary]
        output.show(result, lambda _: lines)
        return
    output.show(result, lambda _: map(_colour, changes.patch.split("\n")[:-1]))
    if changes.truncated:
        output.advise(f"Cut at {PATCH_BYTES // limits.MIB} MiB. See `git log -p {commit[:12]}`.")
    elif not changes.files:
        output.advise(f"{task} changed nothing.")


def _in_checkout(
    operation: "Callable[[Repository, Remote | None], Awaitable[_Result]]", remote: str | None
) -> _Result:
    import asyncio

    from taskloom_services.dispatcher.git import GitError, Remote, Repository

    async def run() -> _Result:
        here = await Repository.open(Path.cwd(), attended=True)
        has_origin = "origin" in (await here.git("remote")).split()
        return await operation(here, Remote(remote or "origin") if remote or has_origin else None)

    try:
        return asyncio.run(run())
    except GitError as error:
        raise Refusal(error.message, error.hint) from error


def _no_commit(task: str) -> Refusal:
    return Refusal(
        f"No session has handed over a commit for {task}.",
        "One is recorded when a launched agent submits or completes a task.",
    )


def _describe_landing(result: Json) -> Lines:
    if result["landed"]:
        where = f"{result['branch']}, now at {result['commit'][:12]}"
        yield output.success(f"Landed {', '.join(result['landed'])} on {where}")
    if result["already_landed"]:
        yield f"Already on {result['branch']}: {', '.join(result['already_landed'])}"
    if result["without_commit"]:
        yield f"Done without a session, so with no commit: {', '.join(result['without_commit'])}"


def _colour(line: str) -> str:
    text = _visible(line.removesuffix("\r"))
    return click.style(text, fg=_COLOURS[line[0]]) if line[:1] in _COLOURS else text


def _visible(text: str) -> str:
    """Control characters are spelled out, not dropped: a reviewer must see that they are there."""
    if clean(text) == text and "\n" not in text:
        return text
    return "".join(each if clean(each).strip("\n") else ascii(each)[1:-1] for each in text)
