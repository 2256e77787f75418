"""Which provider to trust and how to read its claims, each from `TASKLOOM_OIDC_<NAME>`."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import SettingsConfigDict

from taskloom.commands import KeyRole
from taskloom.fields import NewWorkspace
from taskloom.subjects import FIRST_WORKSPACE
from taskloom_services.foundation.addresses import is_tamper_proof
from taskloom_services.foundation.settings import EnvironmentSettings, SetupError


def _tamper_proof(url: str) -> str:
    if not is_tamper_proof(url):
        raise ValueError("it must be an https:// address, unless it is on loopback")
    return url


#: Whoever could change the provider's keys on their way here could sign in as anybody.
ProviderUrl = Annotated[str, AfterValidator(_tamper_proof)]


class SignOnSettings(EnvironmentSettings):
    model_config = SettingsConfigDict(env_prefix="TASKLOOM_OIDC_")

    issuer: ProviderUrl | None = None
    audience: str | None = None

    client_id: str | None = None
    client_secret: SecretStr | None = None
    login_parameters: dict[str, str] = Field(default_factory=dict)

    role_claim: str | None = None
    groups_claim: str = "groups"
    group_roles: dict[str, KeyRole] = Field(default_factory=dict)

    workspace: NewWorkspace = FIRST_WORKSPACE
    workspace_claim: str | None = None
    actor_claim: str = "sub"
    human_claim: str | None = None
    human_groups: set[str] = Field(default_factory=set)
    runtime_claim: str | None = None
    session_claim: str | None = None

    @classmethod
    def from_environment(cls) -> Self:
        settings = super().from_environment()
        if settings.model_fields_set:
            settings._require("issuer")
            settings._require("audience")
            settings._require("role_claim", "group_roles")
        return settings

    def _require(self, *alternatives: str) -> None:
        if not any(getattr(self, name) for name in alternatives):
            variables = " or ".join(map(self.variable_for, alternatives))
            raise SetupError(f"Single sign-on needs {variables} too.")
