"""Services as child processes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final

from taskloom import tls
from taskloom.connection import absolute_variables
from taskloom_services.foundation.settings import SECRETS_DIR, Settings
from taskloom_services.local import python_module
from taskloom_services.local.program import Program

_PATHS: Final = (SECRETS_DIR, "TASKLOOM_TLS_CERT_FILE", "TASKLOOM_TLS_KEY_FILE", *tls.VARIABLES)


def service_program(
    name: str,
    services: Sequence[str],
    home: Path,
    settings: Mapping[str, object],
    inherited: Mapping[str, str] | None = None,
) -> Program:
    """What `taskloom serve` runs, with these settings over the inherited ones."""
    given = {"home": home, **settings}
    chosen = {Settings.variable_for(key): str(value) for key, value in given.items()}
    environment = {**(_own_environment() if inherited is None else inherited), **chosen}
    return Program(name, python_module("local.serve", *services), home, environment)


def _own_environment() -> dict[str, str]:
    """Services run in the home, which is not what a relative path means."""
    return {**os.environ, **absolute_variables(_PATHS)}
