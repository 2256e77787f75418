"""The environment of the programs that tests run."""

import os
import sysconfig
from pathlib import Path
from typing import Final

from taskloom_services.local import isolated_environment

CHECKOUT: Final = Path(__file__).parents[2]
SCRIPTS: Final = Path(sysconfig.get_path("scripts"))
TASKLOOM: Final = SCRIPTS / "taskloom"


def clean_environment(**variables: object) -> dict[str, str]:
    """Ours, with `taskloom` on PATH and without whatever points at the developer's own server."""
    path = os.pathsep.join([str(SCRIPTS), *os.get_exec_path()])
    chosen = {name: str(value) for name, value in variables.items()}
    return isolated_environment() | {"PATH": path} | chosen
