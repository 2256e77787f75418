"""The environment of the programs that tests run."""

import os
import sysconfig
from pathlib import Path
from typing import Final

SCRIPTS: Final = Path(sysconfig.get_path("scripts"))
TASKLOOM: Final = SCRIPTS / "taskloom"

_ABOUT_DOWNLOADS: Final = ("TASKLOOM_CACHE", "TASKLOOM_CONDA_CHANNEL")


def clean_environment(**variables: object) -> dict[str, str]:
    """Ours, with `taskloom` on PATH and without whatever points at the developer's own server."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("TASKLOOM_") or name in _ABOUT_DOWNLOADS
    }
    path = os.pathsep.join([str(SCRIPTS), *os.get_exec_path()])
    return inherited | {"PATH": path} | {name: str(value) for name, value in variables.items()}
