"""Running a command for each ready task."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, cast

import click

from taskloom_services.cli import completion, output, parameters
from taskloom_services.cli.gateway import Gateway

if TYPE_CHECKING:
    from taskloom.options import Pool

EXIT_TASK_FAILED: Final = 1
EXIT_SIGNAL_BASE: Final = 128


@output.command(
    "taskloom work --jobs 4 --until-done -- ./agent.sh",
    "taskloom work --project login --as ada -- my-agent --prompt-from-stdin",
    """taskloom work -- sh -c 'make "$TASKLOOM_TASK"'""",
    context_settings={"allow_interspersed_args": False},
)
@click.option(
    "-j", "--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="How many at once."
)
@click.option("--until-done", is_flag=True, help="Stop once nothing more can become ready.")
@parameters.pool
@click.option(
    "--lease",
    "--lease-seconds",
    type=click.FloatRange(min=1),
    default=60,
    show_default=True,
    metavar="S",
    help="How soon its tasks return to the pool if this process dies.",
)
@click.option(
    "--as",
    "actor",
    metavar="NAME",
    shell_complete=completion.actor_names,
    help="For admins: the agent to work as, instead of `worker`.",
)
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
@click.pass_context
def work(
    ctx: click.Context,
    /,
    command: tuple[str, ...],
    jobs: int,
    until_done: bool,
    lease: float,
    actor: str | None,
    **filters: Any,
) -> None:
    """Claim ready tasks, and run a command for each.

    The command gets the task's brief on standard input, and TASKLOOM_TASK, TASKLOOM_ATTEMPT,
    TASKLOOM_URL and a worker's TASKLOOM_TOKEN. Exit status 0 completes the task, and any other
    fails it; either way the end of the output is kept as a note. A task that is rejected in
    review is run again, with the feedback in its brief. Ctrl-C stops the commands and releases
    their tasks.
    """
    _require_program(command[0])
    import asyncio

    from taskloom_services.cli.runner import crew, identity, progress, summary

    gateway, pool = Gateway(), cast("Pool", parameters.given(filters))
    worker = identity.worker_identity(gateway, actor)
    output.advise(f"Working in {worker.token.workspace} as {worker.actor}, {jobs} at a time.")
    display = progress.Progress()
    with display.displayed():
        orders = crew.Orders(command, jobs, until_done, lease, pool)
        stopped_by = asyncio.run(crew.run(worker, orders, display))
    result = summary.gather(gateway, display.endings, pool, worker.actor)
    output.show(result, summary.render)
    if stopped_by and until_done:
        ctx.exit(EXIT_SIGNAL_BASE + stopped_by)
    if result["failed"]:
        ctx.exit(EXIT_TASK_FAILED)


def _require_program(program: str) -> None:
    if shutil.which(program):
        return
    if Path(program).is_file():
        fix = f"Run `chmod +x {program}`" if "/" in program else f"Write ./{program}"
        raise click.UsageError(f"{program} cannot be run as it is. {fix}.")
    advice = " No shell is used: write sh -c '...' for one." if " " in program else ""
    raise click.UsageError(f"There is no program called {program!r}.{advice}")
