"""What `taskloom status` shows. It must stay light."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from taskloom_services.local.health import gateway_fault
from taskloom_services.local.home import Home


def remote_status(url: str) -> dict[str, Any]:
    fault = gateway_fault(url)
    return {"state": "unavailable" if fault else "running", "url": url, "fault": fault}


def local_status(folder: Path) -> dict[str, Any]:
    home = Home(folder)
    record = home.running()
    if record is None:
        return {"state": "stopped", "home": str(folder)}
    processes = [
        {
            "name": name,
            "pid": process.pid if process and process.alive else None,
            "restarts": record.restarts.get(name, 0),
        }
        for name, process in {"supervisor": record.supervisor, **record.children}.items()
    ]
    status = {"home": str(folder), "logs": str(home.logs), "processes": processes}
    if record.summary is None:
        return {"state": "starting or stopping", **status}
    down = [f"The process {each['name']} is down." for each in processes if each["pid"] is None]
    fault = " ".join(down) or gateway_fault(record.summary.url)
    state = "degraded" if fault else "running"
    return {"state": state, **asdict(record.summary), **status, "fault": fault}
