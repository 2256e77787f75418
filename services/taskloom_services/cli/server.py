"""Running the server. Whatever is slow to import is imported by the command that needs it."""

import contextlib
import os
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Final

import click

from taskloom import connection
from taskloom.errors import Refusal
from taskloom_services.cli import EXIT_NO_SERVER, EXIT_REFUSED, layout, output
from taskloom_services.cli.output import Json, Lines
from taskloom_services.cli.setup_errors import refusing_setup_errors
from taskloom_services.local import DISPATCHER, SERVICES

if TYPE_CHECKING:
    from taskloom_services.local.doctor import Finding
    from taskloom_services.local.home import Summary

_DISPATCH_CONFIG: Final = "TASKLOOM_DISPATCH_CONFIG"
_MARKS: Final = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


@output.command("taskloom up", "taskloom up --detach --port 0", "taskloom up --dispatch")
@click.option("-d", "--detach", is_flag=True, help="Run in the background. Returns when ready.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The gateway's port, instead of 7420. 0 picks a free one.",
)
@click.option("--dispatch", is_flag=True, help="Also launch the agents of taskloom.toml.")
def up(detach: bool, port: int | None, dispatch: bool) -> None:
    """Run Postgres, NATS and every service on this machine.

    It needs no settings, and keeps its data in TASKLOOM_HOME. With TASKLOOM_DATABASE_URL or
    TASKLOOM_NATS_URL it uses your server instead of its own.
    """
    if dispatch and not os.environ.get(_DISPATCH_CONFIG):
        os.environ[_DISPATCH_CONFIG] = str(connection.find_config() or connection.CONFIG_FILE)
    if detach:
        from taskloom_services.local.control import start_detached

        start_detached(_Terminal("`taskloom down` stops it."), port)
    else:
        from taskloom_services.local.supervisor import supervise

        with refusing_setup_errors():
            supervise(_Terminal("Ctrl-C stops it."), port)


@output.command("taskloom down")
def down() -> None:
    """Stop the local server. Its data stays."""
    from taskloom_services.local.control import stop
    from taskloom_services.local.home import Home

    folder = connection.home()
    stopped = stop(Home(folder))
    line = output.success("Stopped.") if stopped else f"No server is running in {folder}."
    output.show({"stopped": stopped}, lambda _: [line])


@output.command("taskloom status")
@click.pass_context
def status(ctx: click.Context) -> None:
    """Show whether the server is running, and where."""
    from taskloom_services.local.status import local_status, remote_status

    url = os.environ.get("TASKLOOM_URL")
    result = remote_status(url) if url else _with_own_board(local_status(connection.home()))
    output.show(result, _status)
    if result["state"] != "running":
        ctx.exit(EXIT_NO_SERVER)


@output.command("taskloom doctor")
@click.pass_context
def doctor(ctx: click.Context) -> None:
    """Try each part of the server, and say what to do about any that fails."""
    import asyncio

    findings = asyncio.run(_examine())
    healthy = all(finding.verdict != "problem" for finding in findings)
    output.show({"ok": healthy, "checks": [each._asdict() for each in findings]}, _findings)
    if not healthy:
        ctx.exit(EXIT_REFUSED)


@output.command("taskloom serve writer", "taskloom serve auth reader gateway")
@click.argument(
    "services",
    metavar="SERVICE...",
    nargs=-1,
    required=True,
    type=click.Choice([*SERVICES, DISPATCHER]),
)
def serve(services: tuple[str, ...]) -> None:
    """Run services against your own Postgres and NATS.

    They are writer, auth, reader, gateway, resolver, projector, clock and dispatcher. Set
    TASKLOOM_NATS_URL, and for all but the dispatcher TASKLOOM_DATABASE_URL.
    """
    from taskloom_services.local import serve as serving
    from taskloom_services.local.settings import LocalSettings

    with refusing_setup_errors():
        serving.serve(services, LocalSettings.from_environment())


@dataclass
class _Terminal:
    how_to_stop: str

    def progress(self, text: str) -> None:
        with contextlib.suppress(OSError):  # A terminal that has gone must not stop the server.
            output.say(output.dim(output.clean(text)), err=True)

    def ready(self, summary: "Summary", *, already_running: bool) -> None:
        if already_running and os.environ.get(_DISPATCH_CONFIG) and not summary.agents:
            raise Refusal(
                f"Taskloom is already running at {summary.url}, without a dispatcher.",
                "Run `taskloom dispatch` beside it, or `taskloom down` first.",
            )
        state = "already running" if already_running else "running"
        headline = output.success(f"Taskloom is {state} at {output.bold(summary.url)}")
        result = _with_own_board(asdict(summary)) | {"already_running": already_running}
        result["sign_in_url"] = _sign_in_url(summary.url)
        output.show(result, lambda facts: [headline, *_details(facts)], streaming=True)
        if not already_running:
            then = f", then `taskloom assign ID {summary.agents[0]}`" if summary.agents else ""
            output.advise(
                f"{self.how_to_stop} Next: `taskloom add TITLE`, or `taskloom plan FILE`{then}."
            )


async def _examine() -> list["Finding"]:
    from taskloom_services.local.doctor import examine

    return [finding async for finding in examine()]


def _own_connection(url: str) -> connection.Connection | None:
    """That of the commands in this folder, unless it is to another server or is refused."""
    with contextlib.suppress(Refusal):
        if (resolved := connection.resolve()).url == url:
            return resolved
    return None


def _sign_in_url(url: str) -> str | None:
    from taskloom_services.cli.gateway import Gateway

    with contextlib.suppress(Refusal):
        if own := _own_connection(url):
            return str(Gateway(own).sign_in_link()["url"])
    return None


def _with_own_board(facts: Json) -> Json:
    """Of the server's boards, keep the one of the workspace that commands here act in."""
    from taskloom.subjects import FIRST_WORKSPACE
    from taskloom.tokens import Token

    others = facts.pop("other_dashboards", None)
    if others and (own := _own_connection(facts["url"])):
        with contextlib.suppress(Refusal):  # A sign-on token names no workspace.
            if (workspace := Token.parse(own.token).workspace) != FIRST_WORKSPACE:
                facts["dashboard"] = others.replace("{workspace}", workspace)
    return facts


def _details(facts: Json) -> Lines:
    if link := facts.get("sign_in_url"):
        yield f"  Open {output.bold(link)}"
        yield output.dim("  The link signs you in once. `taskloom open` makes another.")
    names = {"Board": "dashboard", "Database": "postgres", "Messages": "nats", "Logs": "logs"}
    shown = {name: facts.get(key) for name, key in names.items()}
    yield from layout.facts(shown | {"Agents": ", ".join(facts.get("agents", []))}, indent="  ")
    for warning in facts.get("warnings", []):
        yield f"{click.style('Warning:', fg='yellow', bold=True)} {warning}"


def _status(result: Json) -> Lines:
    if result["state"] == "stopped":
        yield f"Taskloom is not running in {result['home']}. {connection.START_HINT}"
        return
    where = f" at {output.bold(result['url'])}" if "url" in result else ""
    yield f"Taskloom is {result['state']}{where}"
    yield from _details(result)
    rows = (
        [each["name"], str(each["pid"] or "down"), str(each["restarts"])]
        for each in result.get("processes", [])
    )
    yield from layout.section("Processes", layout.table(rows, ["NAME", "PID", "RESTARTS"], "  "))
    if result.get("fault"):
        yield f"{result['fault']} `taskloom doctor` tells more."


def _findings(result: Json) -> Lines:
    width = max(len(finding["check"]) for finding in result["checks"])
    for finding in result["checks"]:
        mark, colour = _MARKS[finding["verdict"]]
        yield f"{click.style(mark, fg=colour)} {finding['check']:{width}}  {finding['detail']}"
