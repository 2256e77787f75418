"""The real opencode, offline, with a mock for its model."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from tests.support.model import MockModel

_SWITCHED_OFF: Final = (
    *("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"),
    *("CLAUDE_CODE", "EXTERNAL_SKILLS", "PROJECT_CONFIG"),
)


@dataclass(frozen=True)
class Opencode:
    model: MockModel
    node_tools: Path
    home: Path

    @property
    def profile(self) -> dict[str, Any]:
        """Its table for taskloom.toml: the preset, as users have it, kept from the network."""
        variables = {
            "PATH": os.pathsep.join([str(self.node_tools), *os.get_exec_path()]),
            "HOME": str(self.home),
            "npm_config_offline": "true",
            "OPENCODE_PURE": "1",
            "OPENCODE_CONFIG_CONTENT": json.dumps(self._config),
        }
        variables |= {f"OPENCODE_DISABLE_{each}": "1" for each in _SWITCHED_OFF}
        for each in ("CONFIG", "DATA", "CACHE", "STATE"):
            variables[f"XDG_{each}_HOME"] = str(self.home / each.lower())
        return {"preset": "opencode", "variables": variables}

    @property
    def _config(self) -> dict[str, Any]:
        model = {
            "tool_call": True,
            "limit": {"context": 100_000, "output": 4_000},
            "cost": {"input": 1, "output": 10},
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url, "apiKey": "x"},
            "models": {"m": model},
        }
        return {
            "model": "mock/m",
            "small_model": "mock/m",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
            "share": "disabled",
            "lsp": False,
            "formatter": False,
        }
