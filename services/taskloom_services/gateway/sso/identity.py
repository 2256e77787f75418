"""From a token's claims to who its bearer is here."""

import json
import re
from typing import Any, Final, NamedTuple

from pydantic import TypeAdapter, ValidationError

from taskloom import limits
from taskloom.errors import Forbidden
from taskloom.fields import NewActor, NewWorkspace
from taskloom.lifecycle import Role
from taskloom.tokens import hash_secret, key_id
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.gateway.sso.verification import Claims

ASK_OPERATOR: Final = "Ask whoever runs the server or the sign-on provider."

_HIGHEST_FIRST: Final = (Role.ADMIN, Role.MANAGER, Role.WORKER, Role.DISPATCHER, Role.VIEWER)
_ACTOR: Final[TypeAdapter[str]] = TypeAdapter(NewActor)
_WORKSPACE: Final[TypeAdapter[str]] = TypeAdapter(NewWorkspace)
_SUFFIX_CHARACTERS: Final = 8


class Identity(NamedTuple):
    workspace: str
    subject: str
    actor: str
    human: bool
    role: Role
    runtime: str | None
    session_id: str | None

    @property
    def secret_hash(self) -> str:
        """No token can match it: what is hashed starts with `[`, which no secret may hold."""
        return hash_secret(json.dumps(self))

    @property
    def key(self) -> str:
        return key_id(self.secret_hash)


def identity_of(claims: Claims, settings: SignOnSettings) -> Identity:
    groups = _names(claims, settings.groups_claim)
    says_human = _claim(claims, settings.human_claim) in (True, "true", "human")
    return Identity(
        workspace=_workspace(claims, settings),
        subject=f"{settings.issuer}#{_text(claims, 'sub')}",
        actor=_actor_name(_text(claims, settings.actor_claim)),
        human=says_human or bool(groups & settings.human_groups),
        role=_role(_names(claims, settings.role_claim), groups, settings),
        runtime=_optional_text(claims, settings.runtime_claim),
        session_id=_optional_text(claims, settings.session_claim),
    )


def no_such_workspace(name: str) -> Forbidden:
    return Forbidden(f"The access token is for the unknown workspace {name!r}.", ASK_OPERATOR)


def _workspace(claims: Claims, settings: SignOnSettings) -> str:
    if settings.workspace_claim is None:
        return settings.workspace
    name = _text(claims, settings.workspace_claim)
    try:
        return _WORKSPACE.validate_python(name)
    except ValidationError:
        raise no_such_workspace(name) from None


def _role(named: set[str], groups: set[str], settings: SignOnSettings) -> Role:
    granted = named | {role for group, role in settings.group_roles.items() if group in groups}
    for role in _HIGHEST_FIRST:
        if role in granted:
            return role
    raise Forbidden("The access token gives no role here.", ASK_OPERATOR)


def _actor_name(claimed: str) -> str:
    """A claim such as `auth0|42` is no legal name. The suffix tells it from `auth0:42`."""
    try:
        return _ACTOR.validate_python(claimed)
    except ValidationError:
        suffix = hash_secret(claimed)[:_SUFFIX_CHARACTERS]
        stem = "-".join(re.findall(r"\w+", claimed))[: limits.NAME_CHARACTERS - len(suffix) - 1]
        return f"{stem}-{suffix}".removeprefix("-")


def _claim(claims: Claims, name: str | None) -> Any:
    """Dots lead into objects, unless the token has the name as it stands, as with a URL."""
    if name is None:
        return None
    outer, _, inner = name.partition(".")
    if name not in claims and isinstance(claims.get(outer), dict):
        return _claim(claims[outer], inner)
    return claims.get(name)


def _names(claims: Claims, name: str | None) -> set[str]:
    value = _claim(claims, name)
    values = value if isinstance(value, list) else [value]
    return {each for each in values if isinstance(each, str)}


def _text(claims: Claims, name: str) -> str:
    value = _claim(claims, name)
    if isinstance(value, str) and value and value.isprintable():
        return value
    raise Forbidden(f"The access token needs the claim `{name}`, as a line of text.", ASK_OPERATOR)


def _optional_text(claims: Claims, name: str | None) -> str | None:
    return None if name is None or _claim(claims, name) is None else _text(claims, name)
