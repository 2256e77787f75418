"""The `[agents.NAME]` tables of taskloom.toml: the only source of what runs on this machine."""

import os
import re
import secrets
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from taskloom_services.dispatcher.host.facts import Policy, RuntimeName
from taskloom_services.dispatcher.presets import PRESETS

#: What any program needs in order to run as this user. A profile's `environment` adds to it.
BASE_ENVIRONMENT: Final = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TERM", "TZ", "LANG", "LC_*"),
    *("XDG_*_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)
_OUR_PREFIX: Final = "TASKLOOM_"


def _from_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path.cwd()
    return (folder / os.path.expanduser(path)).resolve()  # noqa: PTH111 - It never raises.


def _through_shell(command: object) -> object:
    if not isinstance(command, str):
        return command
    return ("sh", "-c", command) if command.strip() else ()


def _locate_program(command: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    if not command or not command[0].strip() or any("\0" in word for word in command):
        raise ValueError('give a program and its arguments, such as ["./fix.sh", "--fast"]')
    program, *arguments = command
    if "/" not in program:
        return command
    # Only the folder is resolved: a virtual environment's python must stay a link.
    return (str(_from_file(Path(program).parent, info) / Path(program).name), *arguments)


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[\w*]+", name):
        raise ValueError("that is not a variable's name; values go under `variables`")
    if name.startswith(_OUR_PREFIX):
        raise ValueError(f"a session gets its own {_OUR_PREFIX} variables, so leave {name} out")
    return name


def _some_words(command: str) -> str:
    if not shlex.split(command):
        raise ValueError("an empty entry would permit every command")
    return command


def _known_preset(name: str) -> str:
    if name not in PRESETS:
        raise ValueError(f"there is no preset {name!r}; use one of {', '.join(PRESETS)}")
    return name


LocalPath = Annotated[Path, AfterValidator(_from_file)]
Command = Annotated[
    tuple[str, ...], BeforeValidator(_through_shell), AfterValidator(_locate_program)
]
VariableName = Annotated[str, AfterValidator(_variable_name)]
GitName = Annotated[str, Field(pattern=r"^[^-\s]\S*$")]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Permissions(_Table):
    commands: tuple[Annotated[str, AfterValidator(_some_words)], ...] = ()
    """A shell command is permitted if its first words are one of these."""
    otherwise: Literal["ask", "deny"] = "ask"

    @property
    def policy(self) -> Policy:
        return Policy([shlex.split(each) for each in self.commands], self.otherwise == "ask")


class GitHubApp(_Table):
    app_id: str
    """The App's id or its client id."""
    installation_id: int | None = Field(default=None, gt=0)
    """Looked up from the repository if it is left out."""
    private_key_file: LocalPath
    api_url: str = Field(default="https://api.github.com", pattern=r"^https?://")
    repository: str | None = Field(default=None, pattern=r"^[\w.-]+/[\w.-]+$")
    """`owner/name`, for when the remote's address does not tell."""


class Profile(_Table):
    runtime: RuntimeName = "process"
    command: Command
    preset: Annotated[str, AfterValidator(_known_preset)] | None = None
    wrapper: Command | None = None
    """Goes before `command`, to run it in a sandbox."""
    repository: LocalPath = Field(default=Path(), validate_default=True)
    base_branch: GitName | None = None
    """The default is the branch that the repository has checked out."""
    remote: GitName | None = None
    setup: Command | None = None
    check: Command | None = None
    environment: tuple[VariableName, ...] = ()
    """Names, or patterns with `*`, of the dispatcher's variables that a session inherits."""
    variables: dict[VariableName, str] = Field(default_factory=dict, repr=False)
    permissions: Permissions = Permissions()
    max_sessions: int = Field(default=1, ge=1, le=1000, strict=True)
    max_minutes: float = Field(default=120, gt=0, allow_inf_nan=False, strict=True)
    github: GitHubApp | None = None

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, table: Any) -> Any:
        match table:
            case {"preset": str(name)}:
                return {"runtime": "acp", "command": PRESETS[_known_preset(name)].command} | table
        return table

    @model_validator(mode="after")
    def _presets_speak_acp(self) -> Self:
        if self.preset and self.runtime != "acp":
            raise ValueError("a preset runs with the acp runtime, so leave `runtime` out")
        return self

    def command_line(self, worktree: Path) -> list[str]:
        """The agent's command inside its wrapper, whose placeholders are filled in."""
        places = {"{worktree}": str(worktree), "{repository}": str(self.repository)}
        placeholder = re.compile("|".join(map(re.escape, places)))
        wrapper = (placeholder.sub(lambda at: places[at[0]], word) for word in self.wrapper or ())
        return [*wrapper, *self.command]

    def session_environment(self, inherited: Mapping[str, str] = os.environ) -> dict[str, str]:
        """All that the agent, and the setup and check commands, get of `inherited`."""
        preset = PRESETS.get(self.preset or "")
        allowed = (*BASE_ENVIRONMENT, *self.environment, *(preset.environment if preset else ()))
        own_token = inherited.get("TASKLOOM_TOKEN", "").strip()
        environment = {
            name: value
            for name, value in inherited.items()
            if any(fnmatchcase(name, pattern) for pattern in allowed)
            and not name.startswith(_OUR_PREFIX)
            and not (own_token and own_token in value)
        }
        if preset:
            environment |= preset.variables
            environment |= {name: secrets.token_urlsafe() for name in preset.passwords}
        return environment | self.variables
