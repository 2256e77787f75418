"""Builds the dashboard into every wheel and every editable install."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DashboardHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        """Without npm, the build fetches Node.js from conda-forge."""
        needed = self.metadata.core.dependencies
        return [] if shutil.which("npm") else [each for each in needed if "rattler" in each]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        script = Path(self.root, "services/taskloom_services/gateway/web/build.py")
        subprocess.run([sys.executable, script], check=True)
