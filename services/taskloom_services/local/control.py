"""Starting and stopping a server from another process. It must stay light."""

import json
import signal
import subprocess
from collections.abc import Iterable
from typing import Any, Final

from taskloom.errors import Refusal
from taskloom_services.foundation.files import try_lock
from taskloom_services.foundation.processes.identity import end_all
from taskloom_services.local import python_module
from taskloom_services.local.home import Audience, Home, Summary

STOP_SECONDS: Final = 45


def start_detached(audience: Audience, port: int | None) -> None:
    """Returns when the server is ready. If it raises, nothing is left running."""
    daemon = subprocess.Popen(
        python_module("local.daemon", *([] if port is None else [str(port)])),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    assert daemon.stdout is not None
    try:
        with daemon.stdout as reports:
            summary, already_running = _follow(reports, audience)
    except BaseException:
        daemon.terminate()
        daemon.wait()
        raise
    audience.ready(summary, already_running=already_running)


def _follow(reports: Iterable[str], audience: Audience) -> tuple[Summary, bool]:
    for line in reports:
        report: Any = json.loads(line) if line.startswith('{"') else {"progress": line.rstrip()}
        match report:
            case {"progress": text}:
                audience.progress(text)
            case {"error": text}:
                raise Refusal(text)
            case {"summary": summary, "already_running": already_running}:
                return Summary(**summary), already_running
    raise Refusal("The server was stopped before it was ready.")


def stop(home: Home) -> bool:
    """Returns when no process of the server is left, and tells whether it was running."""
    record = home.running()
    if record:
        end_all([record.supervisor], signal.SIGTERM, STOP_SECONDS)
    if home.record():
        with try_lock(home.lock) as held:
            if held:
                home.clear_leftovers()
    return record is not None
