"""Creating workspaces, tying a repository to one, and their settings."""

import codecs
import json
import os
import re
from pathlib import Path

import click

from taskloom import connection, limits
from taskloom.errors import InvalidCommand
from taskloom.tokens import Token
from taskloom_services.cli import layout, output
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.keys import show_credential
from taskloom_services.cli.output import Json, Lines


@click.group()
def workspace() -> None:
    """Create a workspace, which shares nothing with the others."""


@workspace.command(cls=output.Command, epilog="taskloom workspace create shop")
@click.argument("name")
@click.option("--actor", default="admin", show_default=True, help="The name of its first admin.")
def create(name: str, actor: str) -> None:
    """Create a workspace, and print its first admin's token."""
    show_credential(_create(name, actor))
    output.advise(f"To use it, set TASKLOOM_TOKEN, or run `taskloom init {name}` in a repository.")


@output.command("taskloom init", "taskloom init shop")
@click.argument("name", required=False)
def init(name: str | None) -> None:
    """Give this repository a workspace of its own.

    It writes `workspace` to taskloom.toml, and creates the workspace if need be. NAME defaults to
    the workspace of TASKLOOM_TOKEN, else to the repository's name. Each coding agent that is
    installed gets a profile there.
    """
    from taskloom_services.cli.agent_profiles import add_installed_agents

    path = connection.find_config() or repository_root() / connection.CONFIG_FILE
    configured = connection.configured_workspace()
    if name and configured and name != configured:
        raise InvalidCommand(
            f"{path} already names the workspace {configured}.", "Edit that file to change it."
        )
    own = _operator().workspace
    default = own if connection.given_token() else _as_workspace_name(path.parent.name)
    name = name or configured or default
    is_local = _local_server() is not None
    known = name == own or (is_local and connection.token_file(connection.home(), name).exists())
    token = None if known else _create(name, "admin")
    if not configured:
        _write_workspace(path, name)
    agents = add_installed_agents(path)
    result = {"workspace": name, "config": str(path), "created": not known, "agents": agents}
    output.show(result | ({"token": token.text} if token and not is_local else {}), _initialised)


@output.command("taskloom config", "taskloom config dependency_until settled")
@click.argument("key", required=False)
@click.argument("value", required=False)
def config(key: str | None, value: str | None) -> None:
    """Show or change the workspace's settings."""
    gateway = Gateway()
    settings = gateway.query("workspace.get")["settings"]
    key = key and key.replace("-", "_")
    if key and key not in settings:
        raise InvalidCommand(f"There is no setting {key}.", f"Use one of {', '.join(settings)}.")
    if key and value is None:
        output.show({"settings": {key: settings[key]}}, lambda _: [str(settings[key])])
        return
    if key:
        change = {key: None if value == "none" else value}
        settings = gateway.command("workspace.configure", **change)["settings"]
    output.show(
        {"settings": settings},
        lambda shown: layout.facts({name: str(each) for name, each in shown["settings"].items()}),
    )


def _local_server() -> Json | None:
    """The local server's `connection.json`, unless TASKLOOM_URL names another server."""
    path = connection.connection_file(connection.home())
    if not path.exists():
        return None
    local: Json = json.loads(path.read_bytes())
    return local if os.environ.get("TASKLOOM_URL", "").rstrip("/") in ("", local["url"]) else None


def _operator() -> Gateway:
    """Only the first workspace's admins create others, so taskloom.toml is passed over."""
    local = _local_server() or {}
    return Gateway(connection.resolve(token=connection.given_token() or local.get("token")))


def _create(name: str, actor: str) -> Token:
    token = Token.generate(name)
    _operator().command("workspace.create", name=name, actor=actor, secret_hash=token.secret_hash)
    if _local_server():
        path = connection.token_file(connection.home(), name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.touch(mode=0o600)
        path.write_text(f"{token.text}\n")
    return token


def repository_root() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _as_workspace_name(folder: str) -> str:
    name = "-".join(re.findall(r"[a-z0-9]+", folder.lower()))[: limits.NAME_CHARACTERS]
    if not name:
        raise click.UsageError("This folder's name cannot be a workspace's. Give a NAME.")
    return name


def _write_workspace(path: Path, name: str) -> None:
    try:
        rest = path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.exists() else b""
        # It goes first: further down it would belong to the last table.
        path.write_bytes(f'workspace = "{name}"\n'.encode() + (rest and b"\n" + rest))
    except OSError as error:
        raise click.FileError(str(path), error.strerror) from error


def _initialised(shown: Json) -> Lines:
    did = "Created" if shown["created"] else "Using"
    yield output.success(f"{did} the workspace {shown['workspace']}, named in {shown['config']}.")
    if shown["agents"]:
        yield f"Added profiles for {', '.join(shown['agents'])}. `taskloom dispatch` runs them."
    if "token" in shown:
        yield f"Set its admin's token, shown only this once: TASKLOOM_TOKEN={shown['token']}"
