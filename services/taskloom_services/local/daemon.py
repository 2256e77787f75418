"""The supervisor of `up --detach`. Until it is ready it reports in lines of JSON."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from taskloom_services.foundation.settings import SetupError
from taskloom_services.local.home import Summary
from taskloom_services.local.supervisor import supervise


class _Starter:
    """The command that started us."""

    def progress(self, text: str) -> None:
        _report(progress=text)

    def ready(self, summary: Summary, *, already_running: bool) -> None:
        _report(summary=asdict(summary), already_running=already_running)
        with Path(os.devnull).open("w") as nowhere:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(nowhere.fileno(), stream.fileno())


def _report(**message: object) -> None:
    """It fails if the starter was killed, which ends a server that nobody would know of."""
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    try:
        supervise(_Starter(), int(sys.argv[1]) if sys.argv[1:] else None)
    except SetupError as error:
        _report(error=str(error))
        sys.exit(1)
