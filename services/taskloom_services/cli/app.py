"""The root command: it finds each subcommand, lays out the help and reports refusals."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Final

import click

from taskloom.errors import Refusal, Unavailable
from taskloom_services.cli import EXIT_INTERRUPTED, EXIT_NO_SERVER, EXIT_REFUSED, output

#: The help's sections, each with its modules and the commands in them.
#: A module is imported only when one of its commands is wanted.
SECTIONS: Final[Mapping[str, Mapping[str, str]]] = {
    "Run the server": {
        "server": "up down status doctor serve",
        "backups": "backup restore",
        "operating": "nats-accounts admin-token",
        "dispatching": "dispatch",
        "demo": "demo",
    },
    "Plan": {"plan": "plan", "editing": "add update patch depend undepend"},
    "Look": {
        "listing": "list ready",
        "inspecting": "show why brief notes wait",
        "board": "board project",
        "dashboard": "open",
        "graph": "graph",
        "events": "events watch",
    },
    "Do the work": {
        "work": "work",
        "mcp": "mcp",
        "setup.command": "setup",
        "working": "claim claim-next start note heartbeat submit complete fail block release",
    },
    "Supervise": {
        "supervising": "assign approve reject unblock retry cancel reopen reactivate",
        "branches": "diff land",
    },
    "Run agents": {
        "agents": "agents pause resume",
        "logs": "logs",
        "sessions": "allow deny redeliver abandon",
    },
    "Move tasks in and out": {"importing": "import", "exporting": "export"},
    "Administer": {
        "workspaces": "init workspace config",
        "dead_letters": "dead-letters dead-letter",
        "keys": "key actors whoami",
        "completion": "completion",
    },
}

_MODULES: Final = {
    name: module
    for modules in SECTIONS.values()
    for module, names in modules.items()
    for name in names.split()
}


class Taskloom(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"{__package__}.{_MODULES[cmd_name]}")
        commands = (each for each in vars(module).values() if isinstance(each, click.Command))
        return output.with_json_option(next(each for each in commands if each.name == cmd_name))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], _MODULES, n=1)
            ctx.fail(f"No such command {args[0]!r}." + (f" Try {close[0]!r}." if close else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        name_width = max(map(len, _MODULES))
        for heading, modules in SECTIONS.items():
            rows = [
                (name.ljust(name_width), command.get_short_help_str(formatter.width))
                for name in " ".join(modules.values()).split()
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        output.write_examples(formatter, self.epilog)
        with formatter.section("Environment"):
            formatter.write_dl(
                [
                    ("TASKLOOM_HOME", "Where the local server keeps its state."),
                    ("TASKLOOM_URL", "The gateway, instead of the local server's."),
                    ("TASKLOOM_TOKEN", "The key to act as, instead of the local admin's."),
                    ("TASKLOOM_TOKEN_FILE", "A file that holds that token."),
                    ("TASKLOOM_CA_FILE", "The authority that signed the server's certificates."),
                    ("NO_COLOR", "Set it to print without colour."),
                ]
            )
        formatter.write_paragraph()
        formatter.write_text("Exit status: 0 done, 1 refused, 2 wrong usage, 3 no server.")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            output.report(refusal)
            ctx.exit(EXIT_NO_SERVER if isinstance(refusal, Unavailable) else EXIT_REFUSED)
        except KeyboardInterrupt:
            ctx.exit(EXIT_INTERRUPTED)


@output.with_json_option
@click.group(
    cls=Taskloom,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""
        taskloom up --detach
        taskloom plan plan.yaml
        taskloom work --jobs 4 --until-done -- ./agent.sh
        taskloom board
    """,
)
@click.version_option(package_name="taskloom", message="%(prog)s %(version)s")
def taskloom() -> None:
    """Coordinate a team of coding agents, and the people who supervise them."""
