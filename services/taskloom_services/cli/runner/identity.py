"""The key that `work` claims with and hands to its commands."""

import hmac
import itertools
from typing import Final, NamedTuple

from taskloom.errors import Forbidden
from taskloom.lifecycle import Role
from taskloom.tokens import Token, hash_secret, key_id
from taskloom_services.cli.gateway import Gateway

DEFAULT_ACTOR: Final = "worker"


class Identity(NamedTuple):
    actor: str
    url: str
    token: Token


def worker_identity(gateway: Gateway, actor: str | None) -> Identity:
    caller = gateway.query("workspace.get")["caller"]
    if caller["role"] == Role.ADMIN:
        actor = actor or DEFAULT_ACTOR
        return Identity(actor, gateway.connection.url, _worker_token(gateway, actor))
    if caller["role"] != Role.WORKER:
        raise Forbidden(
            f"`work` needs a worker's or an admin's key, and this is a {caller['role']}'s.",
            "Have an admin run `taskloom key create NAME --role worker`, and set TASKLOOM_TOKEN.",
        )
    if actor not in (None, caller["actor"]):
        raise Forbidden(
            f"Only an admin can work as somebody else, and this key is {caller['actor']}'s.",
            f"Leave out --as, or set TASKLOOM_TOKEN to a key of {actor}.",
        )
    return Identity(caller["actor"], gateway.connection.url, gateway.token)


def _worker_token(admin: Gateway, actor: str) -> Token:
    """Derived from the admin's secret, so each run finds the same key with nothing stored."""
    keys = admin.query("key.list")["keys"]
    revoked = {each["key"] for each in keys if each["revoked_at"]}
    candidates = (_derive(admin.token, f"{actor}/{number}") for number in itertools.count())
    token = next(each for each in candidates if each.key not in revoked)
    if any(each["actor"] == actor and each["human"] for each in keys):
        raise Forbidden(f"{actor} is a person, and `work` runs as an agent.", "Use --as NAME.")
    if all(each["key"] != token.key for each in keys):
        admin.command(
            "key.create",
            id=f"work-{token.key}",  # Two runs that start together then send the same command.
            actor=actor,
            role=Role.WORKER,
            secret_hash=token.secret_hash,
        )
    return token


def _derive(admin: Token, purpose: str) -> Token:
    message = f"taskloom work/{purpose}".encode(errors="replace")
    secret = hmac.digest(admin.secret.encode(), message, "sha256").hex()
    return Token(admin.workspace, key_id(hash_secret(secret)), secret)
