"""The settings that only the embedded servers need."""

import os
from pathlib import Path
from typing import Final, Self

import platformdirs
from pydantic import Field

from taskloom import tls
from taskloom.errors import Refusal
from taskloom_services.foundation.monitoring.settings import MonitoringSettings
from taskloom_services.foundation.settings import AbsolutePath, Settings, SetupError
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.gateway.tls import server_context

#: Root's own cache is closed to the user that Postgres runs as.
ROOT_CACHE: Final = Path("/var/cache/taskloom")


def _default_cache() -> Path:
    return ROOT_CACHE if os.geteuid() == 0 else platformdirs.user_cache_path("taskloom")


class LocalSettings(Settings):
    cache: AbsolutePath = Field(default_factory=_default_cache)
    """Where downloaded programs are kept, for all homes."""
    conda_channel: str = "conda-forge"
    """Where they come from: a channel's name, or a mirror's URL."""

    @classmethod
    def from_environment(cls) -> Self:
        """Also checks what only a service reads, or `up` would wait for one that cannot start."""
        SignOnSettings.from_environment()
        MonitoringSettings.from_environment()
        settings = super().from_environment()
        server_context(settings)
        if tls.variables():
            try:
                tls.client_context()
            except Refusal as refusal:
                raise SetupError(refusal.message) from refusal
        return settings
