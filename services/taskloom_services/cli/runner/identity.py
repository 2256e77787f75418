"""The key that `work` claims with and hands to its commands."""

from typing import Final, NamedTuple

from taskloom.errors import Forbidden
from taskloom.lifecycle import Role
from taskloom.tokens import Token
from taskloom_services.cli.agent_keys import AgentKeys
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
        return Identity(actor, gateway.connection.url, AgentKeys(gateway).token(actor, Role.WORKER))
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
