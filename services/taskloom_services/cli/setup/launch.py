"""How an agent starts `taskloom mcp`, though it may have neither our PATH nor our environment."""

import os
import sys
from pathlib import Path
from typing import Final, NamedTuple, Self
from urllib.parse import urlsplit

from taskloom import connection, tls

TOKEN_VARIABLE: Final = "TASKLOOM_TOKEN"
_FILES: Final = (connection.TOKEN_FILE, *tls.VARIABLES)


class Launch(NamedTuple):
    command: list[str]
    variables: dict[str, str]
    """Written into the entry."""
    forwarded: list[str]
    """Only named in the entry, which is how a secret stays out of it."""

    @classmethod
    def here(cls, arguments: list[str]) -> Self:
        """To reach the server that this shell reaches."""
        variables, forwarded = {}, []
        if os.environ.get("TASKLOOM_HOME") or os.environ.get("XDG_DATA_HOME"):
            variables["TASKLOOM_HOME"] = str(connection.home())
        if url := os.environ.get("TASKLOOM_URL"):
            address = urlsplit(url)
            host = address.netloc.rpartition("@")[2]
            variables["TASKLOOM_URL"] = address._replace(netloc=host, query="").geturl()
        variables |= connection.absolute_variables(_FILES)
        if os.environ.get(TOKEN_VARIABLE) or (url and connection.TOKEN_FILE not in variables):
            forwarded.append(TOKEN_VARIABLE)
        return cls([*_this_program(), *arguments], variables, forwarded)

    @classmethod
    def anywhere(cls, arguments: list[str]) -> Self:
        """With nothing of this machine in it."""
        forwarded = ["TASKLOOM_HOME", "TASKLOOM_URL", TOKEN_VARIABLE]
        return cls(["taskloom", *arguments], {}, forwarded + list(filter(os.environ.get, _FILES)))


def _this_program() -> list[str]:
    script = Path(sys.executable).with_name("taskloom")
    if os.access(script, os.X_OK):
        return [str(script)]
    return [sys.executable, "-P", "-m", "taskloom_services.cli"]
