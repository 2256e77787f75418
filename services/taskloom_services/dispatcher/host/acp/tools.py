"""Starts `taskloom mcp` as a session. Its argument is the host's folder.

The token is not in the server's entry, because some agents put that entry on a command line.
"""

import os
import sys
from pathlib import Path

from taskloom_services.dispatcher.host.facts import Spec
from taskloom_services.dispatcher.host.folder import Folder, load


def main(folder: str) -> None:
    # A sandbox may hide the folder. The token is then the one inherited from the agent.
    if spec := load(Folder(Path(folder)).spec, Spec):
        os.environ["TASKLOOM_TOKEN"] = spec.token
    if not os.environ.get("TASKLOOM_TOKEN"):
        sys.exit(f"The session's token is neither inherited nor readable in {folder}.")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "taskloom_services.cli", "mcp"])


if __name__ == "__main__":
    main(sys.argv[1])
