"""Services as child processes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from taskloom_services.local import python_module
from taskloom_services.local.program import Program
from taskloom_services.local.settings import variable_for


def service_program(
    name: str,
    services: Sequence[str],
    home: Path,
    settings: Mapping[str, object],
    inherited: Mapping[str, str] = os.environ,
) -> Program:
    """What `taskloom serve` runs, with these settings over the inherited ones."""
    chosen = {variable_for(key): str(value) for key, value in {"home": home, **settings}.items()}
    return Program(name, python_module("local.serve", *services), home, {**inherited, **chosen})
