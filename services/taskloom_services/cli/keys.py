"""Who may do what: actors and their keys."""

from typing import Any

import click

from taskloom.lifecycle import Role
from taskloom.tokens import Token
from taskloom_services.cli import layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines


@click.group()
def key() -> None:
    """Create, list and revoke keys."""


@key.command(
    cls=output.Command,
    epilog="""
        taskloom key create ada --role worker
        taskloom key create grace --role manager --human
    """,
)
@click.argument("actor")
@click.option(
    "--role",
    type=parameters.choice(role for role in Role if role is not Role.SYSTEM),
    default=Role.WORKER.value,
    show_default=True,
    help="What the key may do.",
)
@parameters.flag("--human", help="A new actor is a person, not an agent.")
@click.option("--runtime", metavar="NAME", help="The runtime of the session that it is for.")
@click.option("--session-id", metavar="ID", help="The session that it is for.")
def create(**fields: Any) -> None:
    """Create a key, and its actor if that is new."""
    gateway = Gateway()
    token = Token.generate(gateway.workspace)
    gateway.command("key.create", secret_hash=token.secret_hash, **parameters.given(fields))
    show_credential(token)
    output.advise("The token is shown only this once. Its holder sets it as TASKLOOM_TOKEN.")


@key.command("list")
def list_keys() -> None:
    """List the keys, revoked ones too."""
    headings = ("KEY", "ACTOR", "ROLE", "CREATED", "REVOKED")
    output.show(
        Gateway().query("key.list"), lambda shown: layout.table(map(_row, shown["keys"]), headings)
    )


@key.command()
@click.argument("key")
def revoke(key: str) -> None:
    """Stop a key from working, at once and for good."""
    result = Gateway().command("key.revoke", key=key)
    output.show(result, lambda _: [output.success(f"Revoked {key}.")])


@output.command("taskloom actors")
def actors() -> None:
    """List the people and agents of the workspace."""
    output.show(
        Gateway().query("actor.list"),
        lambda shown: layout.table(
            ((actor["name"], _nature(actor)) for actor in shown["actors"]), ("NAME", "KIND")
        ),
    )


@output.command("taskloom whoami")
def whoami() -> None:
    """Show the server, workspace, actor and role that commands use."""
    gateway = Gateway()
    output.show(gateway.query("workspace.get") | {"url": gateway.connection.url}, _identity)


def credential(token: Token) -> Json:
    return {"workspace": token.workspace, "key": token.key, "token": token.text}


def show_credential(token: Token) -> None:
    output.show(credential(token), layout.facts)


def _row(key: Json) -> list[str]:
    revoked = key["revoked_at"] and phrases.relative(key["revoked_at"])
    return [
        key["key"],
        key["actor"],
        key["role"],
        phrases.relative(key["created_at"]),
        revoked or "",
    ]


def _nature(actor: Json) -> str:
    return "human" if actor["human"] else "agent"


def _identity(shown: Json) -> Lines:
    caller = shown["caller"]
    return layout.facts(
        {
            "Actor": f"{caller['actor']} ({_nature(caller)})",
            "Role": caller["role"],
            "Key": caller["key"],
            "Workspace": shown["workspace"],
            "Server": shown["url"],
        }
    )
