"""Finding the server and the token to use. The CLI imports this, so it must stay light."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Final, NamedTuple

from taskloom.errors import InvalidCommand, Unauthenticated, Unavailable

CONFIG_FILE: Final = "taskloom.toml"
TOKEN_FILE: Final = "TASKLOOM_TOKEN_FILE"
START_HINT: Final = "Start one with `taskloom up --detach`, or set TASKLOOM_URL and TASKLOOM_TOKEN."


class Connection(NamedTuple):
    url: str
    """The gateway."""
    token: str
    nats_url: str | None = None
    """Known for the local server. Any other gateway tells at `/v1/connection`."""


def home() -> Path:
    if chosen := os.environ.get("TASKLOOM_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs  # Late: it takes longer to import than a command takes to run.

    return platformdirs.user_data_path("taskloom")


def absolute_variables(names: Iterable[str]) -> dict[str, str]:
    """Those of these variables that are set, each as an absolute path."""
    paths = {name: os.environ.get(name) for name in names}
    return {name: str(Path(path).expanduser().absolute()) for name, path in paths.items() if path}


def given_token() -> str | None:
    """TASKLOOM_TOKEN, else what the file TASKLOOM_TOKEN_FILE holds."""
    if token := os.environ.get("TASKLOOM_TOKEN"):
        return token
    if not (path := os.environ.get(TOKEN_FILE)):
        return None
    try:
        token = Path(path).expanduser().read_text("utf-8", "replace").strip()
        cause = "It is empty"
    except OSError as error:
        cause = str(error.strerror)
    if not token:  # Going on without one would be acting as the local admin.
        raise Unauthenticated(f"There is no token in {path}: {cause}.", f"Check {TOKEN_FILE}.")
    return token


def connection_file(folder: Path) -> Path:
    """Holds `url`, `nats_url`, and the first admin's `workspace`, `key` and `token`."""
    return folder / "connection.json"


def token_file(folder: Path, workspace: str) -> Path:
    """Holds the admin token of a workspace that was created from this home."""
    return folder / "workspaces" / workspace / "token"


def find_config() -> Path | None:
    """The nearest `taskloom.toml`, from the current folder up to the repository's root."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / CONFIG_FILE).is_file():
            return folder / CONFIG_FILE
        if (folder / ".git").exists():
            break
    return None


def configured_workspace(config: Path | None = None) -> str | None:
    path = config or find_config()
    if path is None:
        return None
    import re

    from taskloom.config_file import read_config
    from taskloom.subjects import SUBJECT_PART

    name = read_config(path).get("workspace")
    if name is None or (isinstance(name, str) and re.fullmatch(SUBJECT_PART, name)):
        return name
    raise InvalidCommand(f"`workspace` in {path} is not a workspace's name.", "Correct the file.")


def resolve(
    url: str | None = None, token: str | None = None, *, config: Path | None = None
) -> Connection:
    """The arguments, else TASKLOOM_URL and TASKLOOM_TOKEN, else the local server and its admin."""
    url = url or os.environ.get("TASKLOOM_URL")
    token = token or given_token()
    if url and token:
        return Connection(url.rstrip("/"), token)
    folder = home()
    try:
        local = json.loads(connection_file(folder).read_bytes())
    except FileNotFoundError:
        if not url:
            raise Unavailable(f"No Taskloom server is running in {folder}.", START_HINT) from None
        local = {}
    # The local admin's token must never go to some other server.
    if url and url.rstrip("/") not in (local.get("url"), local.get("nats_url")):
        raise Unauthenticated(f"There is no token for {url}.", "Set TASKLOOM_TOKEN.")
    return Connection(local["url"], token or _admin_token(folder, local, config), local["nats_url"])


def _admin_token(folder: Path, local: dict[str, str], config: Path | None) -> str:
    workspace = configured_workspace(config)
    if workspace is None or workspace == local["workspace"]:
        return local["token"]
    try:
        return token_file(folder, workspace).read_text().strip()
    except FileNotFoundError:
        raise Unauthenticated(
            f"{CONFIG_FILE} names the workspace {workspace}, and this machine has no token for it.",
            "Create it with `taskloom init`, or set TASKLOOM_TOKEN.",
        ) from None
