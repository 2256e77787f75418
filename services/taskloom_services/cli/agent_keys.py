"""Agents' keys, derived from an admin's secret, so each run finds the same with nothing stored."""

import hmac
import itertools

from taskloom.errors import Forbidden
from taskloom.lifecycle import Role
from taskloom.tokens import Token, hash_secret, key_id
from taskloom_services.cli.gateway import Gateway


class AgentKeys:
    def __init__(self, admin: Gateway) -> None:
        self._admin = admin
        self._keys = admin.query("key.list")["keys"]

    def roles(self, actor: str) -> set[Role]:
        return {Role(each["role"]) for each in self._keys if each["actor"] == actor}

    def token(self, actor: str, role: Role) -> Token:
        """Its key is created if need be."""
        if any(each["actor"] == actor and each["human"] for each in self._keys):
            raise Forbidden(f"{actor} is a person, and this runs as an agent.", "Use --as NAME.")
        revoked = {each["key"] for each in self._keys if each["revoked_at"]}
        candidates = (self._derive(f"{actor}/{role}/{number}") for number in itertools.count())
        token = next(each for each in candidates if each.key not in revoked)
        if all(each["key"] != token.key for each in self._keys):
            self._admin.command(
                "key.create",
                id=f"0-derive-{token.key}",  # Two runs that start together send the same command.
                actor=actor,
                role=role,
                secret_hash=token.secret_hash,
            )
        return token

    def _derive(self, purpose: str) -> Token:
        admin, message = self._admin.token, f"taskloom agent/{purpose}".encode(errors="replace")
        secret = hmac.digest(admin.secret.encode(), message, "sha256").hex()
        return Token(admin.workspace, key_id(hash_secret(secret)), secret)
