"""The settings that only the embedded servers need."""

import os
from pathlib import Path
from typing import Final, Self

import platformdirs
from pydantic import Field, ValidationError, field_validator

from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.gateway.sso.settings import SignOnSettings

#: Root's own cache is closed to the user that Postgres runs as.
ROOT_CACHE: Final = Path("/var/cache/taskloom")


def _default_cache() -> Path:
    return ROOT_CACHE if os.geteuid() == 0 else platformdirs.user_cache_path("taskloom")


class LocalSettings(Settings):
    cache: Path = Field(default_factory=_default_cache)
    """Where downloaded programs are kept, for all homes."""
    conda_channel: str = "conda-forge"
    """Where they come from: a channel's name, or a mirror's URL."""

    @field_validator("cache")
    @classmethod
    def _absolute_cache(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @classmethod
    def from_environment(cls) -> Self:
        SignOnSettings.from_environment()  # Or `up` would wait for a gateway that cannot start.
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            variable = variable_for(str(first["loc"][0]))
            raise SetupError(f"{variable} is not valid: {first['msg']}.") from None
        except ValueError as error:
            raise SetupError(f"A TASKLOOM_ setting is not valid: {error}.") from None


def variable_for(setting: str) -> str:
    return f"TASKLOOM_{setting.upper()}"
