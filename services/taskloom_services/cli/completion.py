"""Shell completion: the script that a shell loads, and the ids that it then asks for."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from taskloom import limits
from taskloom.errors import Refusal
from taskloom.lifecycle import MOVES
from taskloom_services.cli import output
from taskloom_services.cli.gateway import Gateway

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


@output.command(
    'eval "$(taskloom completion bash)"   # in ~/.bashrc',
    'eval "$(taskloom completion zsh)"    # in ~/.zshrc, after compinit',
    "taskloom completion fish > ~/.config/fish/completions/taskloom.fish",
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a script that completes commands, options and task ids."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(ctx.find_root().command, {}, "taskloom", "_TASKLOOM_COMPLETE").source()
    output.show({"script": script}, lambda result: [result["script"]])


def task_ids(ctx: click.Context, param: click.Parameter, typed: str) -> "list[CompletionItem]":
    """After a verb, only the tasks whose status allows it."""
    move = MOVES.get(f"task.{ctx.command.name}")
    return _offer(typed, lambda: _tasks(typed, status=sorted(move.sources) if move else []))


def project_ids(ctx: click.Context, param: click.Parameter, typed: str) -> "list[CompletionItem]":
    return _offer(typed, lambda: _tasks(typed, kind="project"))


def actor_names(ctx: click.Context, param: click.Parameter, typed: str) -> "list[CompletionItem]":
    return _offer(typed, lambda: _names("actor"))


def agent_names(ctx: click.Context, param: click.Parameter, typed: str) -> "list[CompletionItem]":
    return _offer(typed, lambda: _names("agent"))


def _names(kind: str) -> Iterable[tuple[str, str]]:
    return ((each["name"], "") for each in Gateway().query(f"{kind}.list")[f"{kind}s"])


def _tasks(typed: str, **filters: Any) -> Iterable[tuple[str, str]]:
    gateway = Gateway()
    page = gateway.query("task.list", limit=limits.PAGE_ITEMS, **filters)
    if page["cursor"] and typed:
        page = gateway.query("task.list", limit=limits.PAGE_ITEMS, search=typed, **filters)
    return ((task["id"], task["title"]) for task in page["tasks"])


def _offer(typed: str, find: Callable[[], Iterable[tuple[str, str]]]) -> "list[CompletionItem]":
    from click.shell_completion import CompletionItem

    try:
        return [
            CompletionItem(name, help=" ".join(output.clean(about).split()))
            for name, about in find()
            if name.startswith(typed)
        ]
    except Refusal:
        return []
