"""The `taskloom` command. It holds no rule of its own: it sends requests and shows replies."""

import io
import sys
from typing import Final

EXIT_REFUSED: Final = 1
EXIT_NO_SERVER: Final = 3
EXIT_INTERRUPTED: Final = 130


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        # Imported here, so that a Ctrl-C during start-up prints no traceback either.
        from taskloom_services.cli.app import taskloom

        taskloom(prog_name="taskloom")
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
