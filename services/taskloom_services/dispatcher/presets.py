"""How to start the coding agents that people already have, over the Agent Client Protocol."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final


@dataclass(frozen=True)
class Preset:
    command: tuple[str, ...]
    package: str
    """The npm package that provides `command`."""
    product: str
    """The program that people run themselves. It differs where `command` is an adapter."""
    environment: tuple[str, ...]
    """The variables that hold its credentials and settings."""
    variables: Mapping[str, str] = field(default_factory=dict)
    passwords: tuple[str, ...] = ()
    """Variables that get a new random value for each session."""

    @property
    def install_hint(self) -> str:
        return f"Run `npm install --global {self.package}`."


PRESETS: Final[Mapping[str, Preset]] = {
    "opencode": Preset(
        command=("opencode", "acp", "--hostname", "127.0.0.1", "--port", "0"),
        package="opencode-ai",
        product="opencode",
        environment=(
            "OPENCODE_*",
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "OPENROUTER_API_KEY",
            "GOOGLE_GENERATIVE_AI_API_KEY",
        ),
        variables={
            # By default it asks for nothing, which would bypass the profile's policy.
            "OPENCODE_PERMISSION": json.dumps({"edit": "ask", "bash": "ask", "webfetch": "ask"}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
        },
        # Without it, any local user can drive the agent through its HTTP API.
        passwords=("OPENCODE_SERVER_PASSWORD",),
    ),
    "claude": Preset(
        command=("claude-agent-acp",),
        package="@agentclientprotocol/claude-agent-acp",
        product="claude",
        environment=("ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"),
    ),
    "codex": Preset(
        command=("codex-acp",),
        package="@agentclientprotocol/codex-acp",
        product="codex",
        environment=("OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_HOME", "CODEX_CONFIG"),
        variables={"NO_BROWSER": "1"},
    ),
    "gemini": Preset(
        command=("gemini", "--acp"),
        package="@google/gemini-cli",
        product="gemini",
        environment=("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_API_KEY", "GOOGLE_CLOUD_*"),
    ),
}
