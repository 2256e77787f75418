"""Keys, workspaces and settings."""

from msgspec.structs import replace

from taskloom import commands, errors
from taskloom.lifecycle import Role
from taskloom.messages import require_role
from taskloom.results import Actor, Key
from taskloom.subjects import FIRST_WORKSPACE
from taskloom.tokens import key_id
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.ledger import NewKey, NewWorkspace, RevokedKey
from taskloom_services.writer.decisions.missing import Missing
from taskloom_services.writer.decisions.turn import Result, Turn


def create_key(turn: Turn, command: commands.CreateKey) -> Result:
    if command.subject is not None:
        require_role(turn.caller.role, Role.SYSTEM, "key.create with a subject")
    actor = turn.ledger.actors.get(command.actor)
    if actor is not None:
        _check_same_actor(actor, command)
    key = Key(
        key=key_id(command.secret_hash),
        actor=command.actor,
        human=actor.human if actor else bool(command.human),
        role=command.key_role,
        runtime=command.runtime,
        session_id=command.session_id,
        created_at=turn.now,
        revoked_at=None,
        subject=command.subject,
    )
    add_key(turn, key, command.secret_hash)
    return {"workspace": turn.ledger.workspace, "key": key.key}


def add_key(turn: Turn, key: Key, secret_hash: str) -> None:
    if _find_key(turn, key.key) is not None:
        raise errors.InvalidCommand(
            "A key with this secret exists.", "Generate a new secret.", field="secret_hash"
        )
    turn.administration.append(NewKey(turn.ledger.workspace, key, secret_hash))


def revoke_key(turn: Turn, command: commands.RevokeKey) -> Result:
    revoke(turn, command.key)
    return {"workspace": turn.ledger.workspace, "key": command.key}


def revoke(turn: Turn, name: str) -> None:
    key = _find_key(turn, name)
    if key is None:
        raise errors.KeyNotFound(f"There is no key {name}.", "See `taskloom key list`.", key=name)
    if key.revoked_at is None:
        if _live_admin_keys(turn) == [key]:
            raise errors.Forbidden(
                f"{key.key} is the workspace's last admin key.",
                "Create another first: `taskloom key create NAME --role admin`.",
            )
        turn.administration.append(RevokedKey(replace(key, revoked_at=turn.now)))
        turn.announce("key.revoked", key.key, {})


def create_workspace(turn: Turn, command: commands.CreateWorkspace) -> Result:
    # Otherwise any tenant could find out, by trying names, which others exist.
    if turn.ledger.workspace != FIRST_WORKSPACE:
        raise errors.Forbidden(
            f"Only an admin of the workspace {FIRST_WORKSPACE} creates workspaces.",
            "Ask whoever runs the server.",
        )
    if command.name not in turn.ledger.other_workspaces:
        raise Missing(missing.WorkspaceName(command.name))
    if turn.ledger.other_workspaces[command.name] is not None:
        raise errors.WorkspaceExists(
            f"The workspace {command.name} exists.", "Choose another name.", name=command.name
        )
    key = Key(
        key=key_id(command.secret_hash),
        actor=command.actor,
        human=True,
        role=Role.ADMIN,
        runtime=None,
        session_id=None,
        created_at=turn.now,
        revoked_at=None,
    )
    turn.administration += [
        NewWorkspace(command.name),
        NewKey(command.name, key, command.secret_hash),
    ]
    return {"workspace": command.name, "key": key.key}


def configure(turn: Turn, command: commands.Configure) -> Result:
    given = command.model_dump(
        include=set(commands.WorkspaceSettings.model_fields), exclude_unset=True
    )
    settings = turn.ledger.settings.model_copy(update=given)
    if settings.model_dump() != turn.ledger.settings.model_dump():
        turn.administration.append(settings)
        turn.announce("workspace.configured", turn.ledger.workspace, {"settings": given})
    return {"settings": settings.model_dump()}


def rebuild_board(turn: Turn, _command: commands.RebuildBoard) -> Result:
    turn.announce("board.reset", turn.ledger.workspace, {})
    return {}


def _check_same_actor(actor: Actor, command: commands.CreateKey) -> None:
    if actor.subject != command.subject:
        owner = "somebody who uses single sign-on" if actor.subject else "a local actor"
        raise errors.InvalidCommand(
            f"The name {actor.name} is taken by {owner}.", "Choose another name.", field="actor"
        )
    if command.human not in (None, actor.human):
        raise errors.InvalidCommand(
            f"{actor.name} is {'a human' if actor.human else 'an agent'}, and stays one.",
            "Leave `human` out, or choose another name.",
            field="human",
        )


def _find_key(turn: Turn, key: str) -> Key | None:
    if key not in turn.ledger.keys:
        raise Missing(missing.Keys([key]))
    return turn.ledger.keys[key]


def _live_admin_keys(turn: Turn) -> list[Key]:
    """These are always loaded. A sign-on key is no way back in: the provider may drop its user."""
    keys = (key for key in turn.ledger.keys.values() if key and key.subject is None)
    return [key for key in keys if key.role is Role.ADMIN and key.revoked_at is None]
